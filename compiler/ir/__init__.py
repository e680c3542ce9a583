"""MLIR in generic form, as the vendor's tools print it."""
