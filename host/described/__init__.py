"""Launches that are described as data, and MLIR files. They need no torch."""
