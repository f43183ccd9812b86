"""What a process loads once: the model, its pipeline, the gallery cache and background jobs."""
