"""From device LLVM IR, the vendor's or ours, to host code that calls the simulator."""
