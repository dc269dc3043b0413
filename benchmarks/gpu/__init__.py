"""Times Weft on an OpenCL device beside PyTorch. tests/opencl/trial runs these."""
