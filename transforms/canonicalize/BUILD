load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "cfg_patterns",
    srcs = ["cfg_patterns.cc"],
    hdrs = ["cfg_patterns.h"],
    deps = [
        "//analysis:dominance",
        "//ir:structural",
        "//third_party:absl",
        "//transforms/rewrite:pattern",
        "//transforms/simplify:control_flow",
    ],
)

cc_library(
    name = "op_patterns",
    srcs = ["op_patterns.cc"],
    hdrs = ["op_patterns.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:op",
        "//ir:type_inference",
        "//ir/algebra:polynomial",
        "//transforms/rewrite:graph_pattern",
        "//transforms/rewrite:pattern",
        "//transforms/simplify:casts",
    ],
)

cc_library(
    name = "binding_patterns",
    srcs = ["binding_patterns.cc"],
    hdrs = ["binding_patterns.h"],
    deps = [
        "//ir:subtype",
        "//transforms/rewrite:pattern",
    ],
)

cc_library(
    name = "canonicalize",
    srcs = ["canonicalize.cc"],
    hdrs = ["canonicalize.h"],
    deps = [
        ":binding_patterns",
        ":cfg_patterns",
        ":op_patterns",
        ":transpose_patterns",
        "//analysis:use_def",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/rewrite:greedy",
        "//transforms/simplify",
        "//transforms/simplify:casts",
        "//transforms/simplify:control_flow",
        "//transforms/simplify:loops",
        "//transforms/simplify:shapes",
        "//transforms/simplify:vectors",
    ],
)

cc_library(
    name = "transpose_patterns",
    srcs = ["transpose_patterns.cc"],
    hdrs = ["transpose_patterns.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:op",
        "//ir:type_inference",
        "//ir/algebra:polynomial",
        "//transforms/rewrite:graph_pattern",
        "//transforms/rewrite:pattern",
    ],
)
