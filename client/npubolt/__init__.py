"""The npubolt client, and the models that cross every boundary of the service."""

__version__ = "0.1.0"
