"""Confined processes, forked from warm parents. Nothing here knows of jobs or compilers."""
