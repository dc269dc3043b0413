# A `weft` command with one more pass, and a model as a library.

load("@weft//:weft.bzl", "weft_library")

cc_binary(
    name = "weft",
    srcs = ["main.cc"],
    deps = ["@weft//:command"],
)

sh_test(
    name = "double_by_adding_test",
    size = "small",
    srcs = ["double_by_adding_test.sh"],
    data = [
        "double.weft",
        ":weft",
    ],
)

weft_library(
    name = "double",
    model = "double.weft",
)
