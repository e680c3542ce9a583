"""Makes device LLVM IR fit for the host: every access to the chip becomes a call to the simulator."""
