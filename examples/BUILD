# Small programs to try, which the tests also run.

load("//third_party:cc.bzl", "cc_binary")

filegroup(
    name = "digits",
    srcs = [
        "digits/digits.onnx",
        "digits/seven.npy",
    ],
    visibility = ["//:from_benchmarks"],
)

filegroup(
    name = "kernels",
    srcs = glob(["kernels/*.weft"]),
    visibility = ["//tests:__subpackages__"],
)

cc_binary(
    name = "decode",
    srcs = ["text/decode.cc"],
    deps = [
        "//:compiler",
        "//third_party:absl",
    ],
)
