# Passes, and what runs them.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "pass",
    srcs = ["pass.cc"],
    hdrs = ["pass.h"],
    deps = [
        "//ir:module",
        "//runtime:value",
        "//target",
        "//third_party:absl",
    ],
)

cc_library(
    name = "pass_manager",
    srcs = ["pass_manager.cc"],
    hdrs = ["pass_manager.h"],
    deps = [
        ":pass",
        "//analysis:verifier",
        "//ir:module",
        "//ir/text:nearest_name",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "registry",
    srcs = ["registry.cc"],
    hdrs = ["registry.h"],
    deps = [
        ":pass",
        "//ir/nodes",
        "//third_party:absl",
        "//transforms/canonicalize",
        "//transforms/fuse:fuse_loops",
        "//transforms/fuse:fuse_ops",
        "//transforms/fuse:fuse_rows",
        "//transforms/graph:bind_symbols",
        "//transforms/graph:choose_layout",
        "//transforms/graph:common_subexpressions",
        "//transforms/graph:dead_code",
        "//transforms/graph:decompose_ops",
        "//transforms/graph:fold_constants",
        "//transforms/graph:fold_scales",
        "//transforms/graph:inline_calls",
        "//transforms/graph:lift_functions",
        "//transforms/graph/narrow:use_integers",
        "//transforms/graph/narrow:widen_floats",
        "//transforms/graph/recognize:recognize_ops",
        "//transforms/loop:check_parallel",
        "//transforms/loop:distribute",
        "//transforms/loop:forward_stores",
        "//transforms/loop:generate_dma",
        "//transforms/loop:hoist",
        "//transforms/loop:reorder",
        "//transforms/loop:reports",
        "//transforms/loop:unroll_passes",
        "//transforms/loop:vectorize_loops",
        "//transforms/loop/primitives:site",
        "//transforms/lower:check_bounds",
        "//transforms/lower:convert_to_cfg",
        "//transforms/lower:flatten_storage",
        "//transforms/lower:lower_affine",
        "//transforms/lower:lower_kernel_ops",
        "//transforms/lower:lower_ops",
        "//transforms/lower:plan_memory",
        "//transforms/lower:split_constant_stages",
        "//transforms/schedule",
        "//transforms/schedule:grid",
        "//transforms/schedule:raise_loops",
        "//transforms/schedule/gpu:grid_schedule",
        "//transforms/simplify",
        "//transforms/simplify:casts",
        "//transforms/simplify:control_flow",
        "//transforms/simplify:loops",
        "//transforms/simplify:simplify_indices",
        "//transforms/simplify:subscripts",
        "//transforms/simplify:vectors",
    ],
)
