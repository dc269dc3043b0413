# The built-in tensor ops, a target for each family. Each registers itself when it is linked.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_ir"])

# Each family, and what it needs beyond the shared list below.
FAMILIES = {
    "activations": [],
    "borders": [":slice_range"],
    "conv": [":window"],
    "elementwise": [],
    "indexing": [],
    "intrinsics": [],
    "layout": [],
    "matmul": [],
    "normalization": ["//ir:type_inference"],
    "overlap_add": [],
    "pools": [":window"],
    "reductions": [],
    "sequential": [],
}

cc_library(
    name = "ops",
    deps = [":" + family for family in FAMILIES],
)

[
    cc_library(
        name = family,
        srcs = [family + ".cc"],
        visibility = ["//visibility:private"],
        deps = deps + [
            ":formulas",
            ":type_rules",
            "//ir:op",
            "//ir/text:printer",
            "//runtime:status_macros",
        ],
        alwayslink = True,
    )
    for family, deps in FAMILIES.items()
]

cc_library(
    name = "formulas",
    srcs = ["formulas.cc"],
    hdrs = ["formulas.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:type_inference",
        "//runtime/numbers:arithmetic",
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

cc_library(
    name = "type_rules",
    srcs = ["type_rules.cc"],
    hdrs = ["type_rules.h"],
    deps = [
        "//ir:nodes",
        "//ir:op",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "window",
    srcs = ["window.cc"],
    hdrs = ["window.h"],
    deps = [
        ":formulas",
        ":type_rules",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:op",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_test(
    name = "ops_test",
    size = "small",
    srcs = ["ops_test.cc"],
    deps = [
        ":ops",
        "//ir:op",
        "//ir/text:parser",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
