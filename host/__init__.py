"""What a user's script sees: the `npu` device, Triton's driver, pytest, and the executors. `entry` is the way in."""
