"""The host in the user's own process, with no server: `pytest --npubolt` and `npubolt exec`."""
