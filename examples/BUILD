# Small programs to try, which the tests also run.

load("//:weft.bzl", "weft_library")
load("//third_party:cc.bzl", weft_binary = "cc_binary")

# The example workspace tests its passes on these.
exports_files([
    "digits/digits.onnx",
    "digits/seven.npy",
])

filegroup(
    name = "digits",
    srcs = [
        "digits/classify.c",
        "digits/digits.onnx",
        "digits/seven.npy",
    ],
    visibility = ["//:from_python"],
)

filegroup(
    name = "kernels",
    srcs = glob([
        "externs/*.weft",
        "kernels/*.weft",
    ]),
    visibility = ["//tests:__subpackages__"],
)

weft_binary(
    name = "decode",
    srcs = ["text/decode.cc"],
    deps = [
        "//:compiler",
        "//third_party:absl",
    ],
)

weft_library(
    name = "digits_model",
    model = "digits/digits.onnx",
)

cc_binary(
    name = "classify",
    srcs = ["digits/classify.c"],
    visibility = ["//tests:__subpackages__"],
    deps = [":digits_model"],
)
