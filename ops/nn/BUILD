# The layers of neural networks. A new file here is built with no more ado.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_ops"])

cc_library(
    name = "nn",
    srcs = glob(
        ["*.cc"],
        exclude = ["window.cc"],
    ),
    deps = [
        ":interpolation",
        ":moments",
        ":window",
        "//ir:arithmetic",
        "//ir:op",
        "//ir:substitute",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//ops:elements",
        "//ops:formula",
        "//ops:type_rules",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
    alwayslink = True,
)

cc_library(
    name = "window",
    srcs = ["window.cc"],
    hdrs = ["window.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:op",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//ops:elements",
        "//ops:type_rules",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "interpolation",
    hdrs = ["interpolation.h"],
    deps = ["//ops:array"],
)

cc_library(
    name = "moments",
    hdrs = ["moments.h"],
    deps = ["//ops:array"],
)
