# The ops that every other is made of. A new file here is built with no more ado.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_ops"])

cc_library(
    name = "primitive",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "kernel_text.cc",
            "slice_range.cc",
        ],
    ),
    deps = [
        ":kernel_text",
        ":slice_range",
        "//ir:arithmetic",
        "//ir:op",
        "//ir:subtype",
        "//ir:type_lattice",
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
    name = "kernel_text",
    srcs = ["kernel_text.cc"],
    hdrs = ["kernel_text.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:op",
        "//ops:elements",
        "//ops:type_rules",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "slice_range",
    srcs = ["slice_range.cc"],
    hdrs = ["slice_range.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir/algebra:polynomial",
        "//runtime:tensor",
    ],
)
