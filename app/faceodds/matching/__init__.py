"""The use cases: enroll, identify, verify and compare. Nothing here knows HTTP."""
