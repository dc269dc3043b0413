filegroup(
    name = "python",
    srcs = glob(["*.py"]),
    visibility = ["//tests:__subpackages__"],
)
