"""The vendor's compilers: where each is, and what it accepts."""
