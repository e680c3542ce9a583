"""How Triton and MLIR become final HIVM."""
