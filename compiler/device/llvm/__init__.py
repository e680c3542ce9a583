"""Reads and writes LLVM IR as text."""
