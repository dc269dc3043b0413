# Small programs to try, which the tests also run.

filegroup(
    name = "digits",
    srcs = [
        "digits/digits.onnx",
        "digits/seven.npy",
    ],
    visibility = ["//tests:__subpackages__"],
)

filegroup(
    name = "kernels",
    srcs = glob(["kernels/*.weft"]),
    visibility = ["//tests:__subpackages__"],
)
