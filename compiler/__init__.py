"""From source to executable. Importing this package loads neither LLVM nor Triton."""
