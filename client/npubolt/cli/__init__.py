"""The `npubolt` command."""
