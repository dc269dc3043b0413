# What `./dev gpu-pack` takes to a machine with a GPU.

filegroup(
    name = "gpu",
    srcs = glob(["*.py"]),
    visibility = ["//tests:__subpackages__"],
)
