"""Runs the vendor's tools, and keeps the IR after each pass."""
