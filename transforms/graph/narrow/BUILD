# The passes for quantised and 16-bit models.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "widen_floats",
    srcs = ["widen_floats.cc"],
    hdrs = ["widen_floats.h"],
    deps = [
        ":converted",
        "//ir:arithmetic",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:type_inference",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/graph:dead_code",
    ],
)

cc_library(
    name = "use_integers",
    srcs = ["use_integers.cc"],
    hdrs = ["use_integers.h"],
    deps = [
        ":converted",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:op",
        "//ir:structural",
        "//ir:type_inference",
        "//ir:walk",
        "//ops:elements",
        "//ops:type_rules",
        "//target:instructions",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/rewrite:greedy",
    ],
)

cc_library(
    name = "weight_format",
    hdrs = ["weight_format.h"],
)

cc_library(
    name = "narrow_weights",
    srcs = ["narrow_weights.cc"],
    hdrs = ["narrow_weights.h"],
    deps = [
        ":converted",
        ":weight_format",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//ir:type_inference",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "converted",
    hdrs = ["converted.h"],
    deps = [
        "//ir:nodes",
        "//ir:type_inference",
    ],
)
