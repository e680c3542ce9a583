"""What runs a compiled kernel: the simulator, the reference interpreter or an NPU."""
