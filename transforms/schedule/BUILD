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
        ":attributes",
        ":grid",
        ":marked_loops",
        ":plan",
        ":scheduler",
        "//analysis/loops:accesses",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//runtime:status_macros",
        "//runtime/system:large_stack",
        "//transforms:pass",
        "//transforms/loop:vectorize_loops",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:strides",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule/cpu:given_plans",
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
        ":attributes",
        ":scheduler",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:affine_map",
        "//ir/algebra:sums",
        "//transforms:pass",
        "//transforms/loop:distribute",
        "//transforms/loop/primitives:accumulation",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:legality",
        "//transforms/loop/primitives:site",
        "//transforms/loop/primitives:strides",
        "//transforms/lower:flatten_storage",
        "//transforms/lower:lower_affine",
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
        ":plan_text",
        "//third_party:absl",
        "//transforms/loop/primitives:blocked_sums",
    ],
)

cc_library(
    name = "plan_text",
    hdrs = ["plan_text.h"],
    deps = [
        "//runtime:status_macros",
        "//third_party:absl",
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

cc_library(
    name = "attributes",
    hdrs = ["attributes.h"],
    deps = ["//ir:nodes"],
)

cc_library(
    name = "marked_loops",
    srcs = ["marked_loops.cc"],
    hdrs = ["marked_loops.h"],
    deps = [
        ":scheduler",
        "//analysis/loops:regions",
        "//ir:arithmetic",
        "//ir:stack",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
        "//transforms/loop:reduce_loops",
        "//transforms/loop:vectorize_loops",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:legality",
        "//transforms/loop/primitives:site",
        "//transforms/loop/primitives:unroll",
        "//transforms/loop/primitives:vectorize",
    ],
)
