"""Triton's side: its front end runs here, and its launches arrive through our driver."""
