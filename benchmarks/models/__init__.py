"""Times models and kernels beside other engines."""
