"""Times parts of the compiler beside those of MLIR and TVM."""
