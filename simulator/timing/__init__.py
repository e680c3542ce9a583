"""The timing model: from a launch's traces to its time on the chip. docs/profiling.md describes it."""
