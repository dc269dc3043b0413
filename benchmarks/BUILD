alias(
    name = "dashboard",
    actual = "//benchmarks/dashboard",
)

py_library(
    name = "intervals",
    srcs = ["intervals.py"],
    visibility = ["//benchmarks:__subpackages__"],
)
