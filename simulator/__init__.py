"""The simulated AI Core."""
