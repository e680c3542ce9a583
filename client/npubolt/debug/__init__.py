"""Moves through the recording of one program, for `npubolt debug` and for the browser."""
