load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "decompose_ops",
    srcs = ["decompose_ops.cc"],
    hdrs = ["decompose_ops.h"],
    deps = [
        "//ir:functors",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:type_inference",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fold_scales",
    srcs = ["fold_scales.cc"],
    hdrs = ["fold_scales.h"],
    deps = [
        "//analysis:uses",
        "//ir:graph_mutator",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//ir/ops",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
    ],
)

cc_library(
    name = "choose_layout",
    srcs = ["choose_layout.cc"],
    hdrs = ["choose_layout.h"],
    deps = [
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:type_inference",
        "//ir/ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dead_code",
    srcs = ["dead_code.cc"],
    hdrs = ["dead_code.h"],
    deps = [
        "//ir:functors",
        "//ir:module",
        "//ir:nodes",
        "//ir:stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fold_constants",
    srcs = ["fold_constants.cc"],
    hdrs = ["fold_constants.h"],
    deps = [
        "//interp:interpreter",
        "//ir:functors",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
    ],
)

cc_library(
    name = "outline",
    srcs = ["outline.cc"],
    hdrs = ["outline.h"],
    deps = [
        "//ir:functors",
        "//ir:module",
        "//ir:nodes",
        "//ir:type_inference",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fuse_ops",
    srcs = ["fuse_ops.cc"],
    hdrs = ["fuse_ops.h"],
    deps = [
        ":outline",
        "//analysis:uses",
        "//ir:functors",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)
