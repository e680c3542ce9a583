"""Final HIVM to host code that calls the simulator."""
