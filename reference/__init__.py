"""A second opinion on a kernel: its IR, at any level, interpreted in NumPy."""
