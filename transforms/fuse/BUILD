# The passes that join ops, kernels or loops, so that less goes through memory.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "fuse_ops",
    srcs = ["fuse_ops.cc"],
    hdrs = ["fuse_ops.h"],
    deps = [
        "//analysis:uses",
        "//ir:functors",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/graph:embedding",
        "//transforms/graph:outline",
    ],
)

cc_library(
    name = "fuse_rows",
    srcs = ["fuse_rows.cc"],
    hdrs = ["fuse_rows.h"],
    deps = [
        ":row_stage",
        "//analysis:uses",
        "//ir:functors",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//third_party:absl",
        "//transforms/graph:dead_code",
        "//transforms/graph:outline",
        "//transforms/loop:buffers",
    ],
)

cc_library(
    name = "row_stage",
    srcs = ["row_stage.cc"],
    hdrs = ["row_stage.h"],
    deps = [
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//transforms/graph:outline",
        "//transforms/loop:strides",
    ],
)

cc_library(
    name = "fuse_loops",
    srcs = ["fuse_loops.cc"],
    hdrs = ["fuse_loops.h"],
    deps = [
        ":fuse_slices",
        "//analysis/loops:regions",
        "//ir:nodes",
        "//third_party:absl",
        "//transforms/loop:buffers",
        "//transforms/loop:legality",
        "//transforms/loop:site",
    ],
)

cc_library(
    name = "fuse_slices",
    srcs = ["fuse_slices.cc"],
    hdrs = ["fuse_slices.h"],
    deps = [
        "//analysis/loops:accesses",
        "//analysis/loops:regions",
        "//ir:nodes",
        "//third_party:absl",
        "//transforms/loop:band",
        "//transforms/loop:buffers",
        "//transforms/loop:site",
        "//transforms/loop:subscript_checks",
    ],
)
