"""The typed values that cross every boundary of the service."""
