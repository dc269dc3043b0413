# Passes that take a program from one level to the next.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "cfg_builder",
    srcs = ["cfg_builder.cc"],
    hdrs = ["cfg_builder.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "convert_to_cfg",
    srcs = ["convert_to_cfg.cc"],
    hdrs = ["convert_to_cfg.h"],
    deps = [
        ":cfg_builder",
        "//ir:functors",
        "//ir:nodes",
        "//ir:stack",
        "//ir:sums",
        "//third_party:absl",
    ],
)

cc_library(
    name = "flatten_storage",
    srcs = ["flatten_storage.cc"],
    hdrs = ["flatten_storage.h"],
    deps = [
        "//ir:functors",
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "check_bounds",
    srcs = ["check_bounds.cc"],
    hdrs = ["check_bounds.h"],
    deps = [
        ":flatten_storage",
        "//ir:nodes",
        "//transforms:pass",
        "//transforms/loop:site",
        "//transforms/loop:subscript_checks",
    ],
)

cc_library(
    name = "lower_ops",
    srcs = ["lower_ops.cc"],
    hdrs = ["lower_ops.h"],
    deps = [
        "//analysis:uses",
        "//ir:functors",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:stack",
        "//ir:type_inference",
        "//ir/ops",
        "//ir/text:op_kernel",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/fuse:fuse_ops",
        "//transforms/graph:dead_code",
        "//transforms/graph:decompose_ops",
        "//transforms/graph:embedding",
        "//transforms/graph:outline",
    ],
)

cc_library(
    name = "plan_memory",
    srcs = ["plan_memory.cc"],
    hdrs = ["plan_memory.h"],
    deps = [
        "//analysis:uses",
        "//ir:functors",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//ir/ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "split_constant_stages",
    srcs = ["split_constant_stages.cc"],
    hdrs = ["split_constant_stages.h"],
    deps = [
        "//ir:functors",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:nodes",
        "//ir:stack",
        "//ir:type_inference",
        "//ir/ops",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/graph:outline",
        "//transforms/loop:buffers",
    ],
)

cc_test(
    name = "convert_to_cfg_test",
    size = "small",
    srcs = ["convert_to_cfg_test.cc"],
    deps = [
        ":convert_to_cfg",
        "//analysis:verifier",
        "//interp:interpreter",
        "//ir:nodes",
        "//ir:type_inference",
        "//ir/text:printer",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "lower_affine",
    srcs = ["lower_affine.cc"],
    hdrs = ["lower_affine.h"],
    deps = [
        "//analysis:facts",
        "//ir:affine_map",
        "//ir:functors",
        "//ir:module",
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "lower_kernel_ops",
    srcs = ["lower_kernel_ops.cc"],
    hdrs = ["lower_kernel_ops.h"],
    deps = [
        ":flatten_storage",
        "//analysis:facts",
        "//ir:functors",
        "//ir:kernel_ops",
        "//ir:nodes",
        "//transforms/rewrite:rewrite_with_facts",
    ],
)
