# Chooses how each kernel's loops run on a target.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "scheduler",
    srcs = ["scheduler.cc"],
    hdrs = ["scheduler.h"],
    deps = [
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:type_lattice",
        "//ir:walk",
        "//target",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/graph:outline",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:fast_path",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:site",
        "//transforms/loop/primitives:vectorize",
        "//transforms/simplify:simplify_indices",
    ],
)

cc_library(
    name = "schedule",
    srcs = ["schedule.cc"],
    hdrs = ["schedule.h"],
    deps = [
        ":grid",
        ":scheduler",
        "//analysis/loops:accesses",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//runtime/system:large_stack",
        "//transforms:pass",
        "//transforms/loop:vectorize_loops",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:strides",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule/cpu:map_schedule",
        "//transforms/schedule/cpu:reduction_schedule",
        "//transforms/schedule/cpu:single_row",
        "//transforms/schedule/cpu/tile:block_chooser",
        "//transforms/schedule/cpu/winograd:winograd_schedule",
    ],
)

cc_library(
    name = "raise_loops",
    srcs = ["raise_loops.cc"],
    hdrs = ["raise_loops.h"],
    deps = [
        ":scheduler",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:sums",
        "//transforms/loop:distribute",
        "//transforms/loop/primitives:accumulation",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:legality",
        "//transforms/loop/primitives:site",
        "//transforms/loop/primitives:strides",
    ],
)

cc_library(
    name = "grid",
    srcs = ["grid.cc"],
    hdrs = ["grid.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:walk",
        "//runtime:status_macros",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:site",
    ],
)

cc_library(
    name = "plan",
    srcs = ["plan.cc"],
    hdrs = ["plan.h"],
    deps = [
        "//third_party:absl",
        "//transforms/loop/primitives:blocked_sums",
    ],
)

cc_test(
    name = "plan_test",
    size = "small",
    srcs = ["plan_test.cc"],
    deps = [
        ":plan",
        "//third_party:gtest_main",
    ],
)
