# Small programs to try, which the tests also run.

load("//third_party:cc.bzl", "cc_binary")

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

cc_binary(
    name = "decode",
    srcs = ["text/decode.cc"],
    deps = [
        "//:compiler",
        "//driver:compile",
        "//driver:load",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)
