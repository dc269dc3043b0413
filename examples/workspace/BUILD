# A `weft` command with more passes and an op, and a model as a library.

load("@weft//:weft.bzl", "weft_library")

cc_binary(
    name = "weft",
    srcs = [
        "main.cc",
        "pool_first.cc",
        "steps.h",
        "temper.cc",
        "tile_conv.cc",
    ],
    deps = ["@weft//:command"],
)

FILES = [
    ":weft",
    "@weft//examples:digits/digits.onnx",
    "@weft//examples:digits/seven.npy",
]

sh_test(
    name = "steps_test",
    size = "small",
    srcs = ["steps_test.sh"],
    args = ["$(rootpath {})".format(file) for file in FILES],
    data = FILES,
)

weft_library(
    name = "double",
    model = "double.weft",
)
