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
        "//ir:arithmetic",
        "//ir:match",
        "//ir:module",
        "//ir:mutator",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:structural",
        "//ir/algebra:sums",
        "//third_party:absl",
    ],
)

cc_library(
    name = "flatten_storage",
    srcs = ["flatten_storage.cc"],
    hdrs = ["flatten_storage.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:mutator",
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "check_overflows",
    srcs = ["check_overflows.cc"],
    hdrs = ["check_overflows.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:module",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "check_bounds",
    srcs = ["check_bounds.cc"],
    hdrs = ["check_bounds.h"],
    deps = [
        ":check_overflows",
        ":flatten_storage",
        "//ir:nodes",
        "//transforms:pass",
        "//transforms/loop/primitives:site",
        "//transforms/loop/primitives:subscript_checks",
    ],
)

cc_library(
    name = "lower_ops",
    srcs = ["lower_ops.cc"],
    hdrs = ["lower_ops.h"],
    deps = [
        "//analysis:uses",
        "//ir:arithmetic",
        "//ir:free_variables",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:stack",
        "//ir:structural",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir/algebra:polynomial",
        "//ir/text:op_kernel",
        "//ir/text:printer",
        "//ops",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/fuse:fuse_ops",
        "//transforms/graph:dead_code",
        "//transforms/graph:decompose_ops",
        "//transforms/graph:outline",
    ],
)

cc_library(
    name = "plan_memory",
    srcs = ["plan_memory.cc"],
    hdrs = ["plan_memory.h"],
    deps = [
        "//analysis:uses",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:type_inference",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ops",
        "//third_party:absl",
        "//transforms/graph:dataflow",
    ],
)

cc_library(
    name = "split_constant_stages",
    srcs = ["split_constant_stages.cc"],
    hdrs = ["split_constant_stages.h"],
    deps = [
        "//ir:free_variables",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir:walk",
        "//ops",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/graph:outline",
        "//transforms/loop/primitives:buffers",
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
        "//ir:arithmetic",
        "//ir:type_inference",
        "//ir:walk",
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
        "//ir:module",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:affine_map",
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
        "//ir:kernel_ops",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:walk",
        "//transforms/rewrite:rewrite_with_facts",
    ],
)

cc_library(
    name = "use_aliases",
    srcs = ["use_aliases.cc"],
    hdrs = ["use_aliases.h"],
    deps = [
        "//analysis:uses",
        "//ir:arithmetic",
        "//ir:graph_mutator",
        "//ir:match",
        "//ir:module",
        "//ir:op",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/fuse:fuse_ops",
    ],
)

cc_library(
    name = "mark_signs",
    srcs = ["mark_signs.cc"],
    hdrs = ["mark_signs.h"],
    deps = [
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:nodes",
        "//ir:structural",
        "//ir:walk",
        "//third_party:absl",
        "//transforms/rewrite:rewrite_with_facts",
    ],
)

cc_library(
    name = "size_tasks",
    srcs = ["size_tasks.cc"],
    hdrs = ["size_tasks.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:match",
        "//ir:module",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
        "//transforms/schedule:attributes",
    ],
)
