# Rebuilds the composite ops that an exporter took apart.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "recognize_ops",
    srcs = ["recognize_ops.cc"],
    hdrs = ["recognize_ops.h"],
    deps = [
        ":patterns",
        "//ir:nodes",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/rewrite:greedy",
    ],
)

cc_library(
    name = "patterns",
    srcs = [
        "attention.cc",
        "norms.cc",
        "rotary.cc",
    ],
    hdrs = ["patterns.h"],
    deps = [
        ":heads",
        "//ir:nodes",
        "//ir:op",
        "//ir:structural",
        "//ir:type_inference",
        "//ir/algebra:polynomial",
        "//ops:array",
        "//ops:type_rules",
        "//ops/primitive:slice_range",
        "//third_party:absl",
        "//transforms/rewrite:graph_pattern",
        "//transforms/rewrite:pattern",
    ],
)

cc_library(
    name = "heads",
    srcs = ["heads.cc"],
    hdrs = ["heads.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//ir/algebra:polynomial",
        "//ops:dims",
        "//transforms/rewrite:pattern",
    ],
)
