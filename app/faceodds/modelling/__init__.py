"""Making and measuring models: train, evaluate, calibrate, and their cards and reports."""
