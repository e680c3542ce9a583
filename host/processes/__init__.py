"""The other processes that a script starts, which have the NPU too."""
