"""`faceodds watch`: frames to visits to events, on the machine that reads the camera."""
