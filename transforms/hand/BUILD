# Schedules that a user writes, step by step.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "draft",
    srcs = ["draft.cc"],
    hdrs = ["draft.h"],
    deps = [
        ":hoisted_checks",
        ":outline",
        "//analysis/loops:accesses",
        "//ir:module",
        "//ir:rewrite",
        "//ir:walk",
        "//ir/algebra:affine_map",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/loop:check_parallel",
        "//transforms/loop:reduce_loops",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:site",
        "//transforms/lower:check_bounds",
        "//transforms/lower:lower_affine",
        "//transforms/schedule:attributes",
        "//transforms/schedule:marked_loops",
    ],
)

cc_library(
    name = "hoisted_checks",
    srcs = ["hoisted_checks.cc"],
    hdrs = ["hoisted_checks.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:structural",
        "//ir:walk",
        "//transforms/loop/primitives:site",
    ],
)

cc_library(
    name = "loop_steps",
    srcs = ["loop_steps.cc"],
    hdrs = ["loop_steps.h"],
    deps = [
        ":draft",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//runtime:status_macros",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:unroll",
    ],
)

cc_library(
    name = "reorder",
    srcs = ["reorder.cc"],
    hdrs = ["reorder.h"],
    deps = [
        ":draft",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:walk",
        "//runtime:status_macros",
        "//transforms/loop/primitives:accumulation",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:jam",
        "//transforms/loop/primitives:legality",
    ],
)

cc_library(
    name = "buffer_steps",
    srcs = ["buffer_steps.cc"],
    hdrs = ["buffer_steps.h"],
    deps = [
        ":draft",
        "//analysis/loops:dependences",
        "//analysis/loops:regions",
        "//ir:arithmetic",
        "//ir:free_variables",
        "//ir:substitute",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/fuse:producer",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:legality",
    ],
)

cc_library(
    name = "reduction_steps",
    srcs = ["reduction_steps.cc"],
    hdrs = ["reduction_steps.h"],
    deps = [
        ":draft",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//runtime:status_macros",
        "//target:instructions",
        "//transforms/loop:reduce_loops",
        "//transforms/loop/primitives:accumulation",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:legality",
        "//transforms/loop/primitives:reductions",
        "//transforms/schedule:marked_loops",
    ],
)

cc_library(
    name = "outline",
    srcs = ["outline.cc"],
    hdrs = ["outline.h"],
    deps = [
        "//ir:nodes",
        "//ir:stack",
        "//ir:walk",
        "//ir/text:printer",
        "//third_party:absl",
    ],
)

cc_library(
    name = "schedule",
    srcs = [
        "schedule.cc",
        "schedule_text.cc",
    ],
    hdrs = ["schedule.h"],
    deps = [
        ":buffer_steps",
        ":draft",
        ":loop_steps",
        ":outline",
        ":reduction_steps",
        ":reorder",
        "//analysis:verifier",
        "//ir:module",
        "//ir:span",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/loop:check_parallel",
        "//transforms/lower:check_bounds",
        "//transforms/lower:lower_affine",
        "//transforms/schedule",
        "//transforms/schedule:attributes",
        "//transforms/schedule:raise_loops",
    ],
)

cc_library(
    name = "passes",
    srcs = ["passes.cc"],
    hdrs = ["passes.h"],
    deps = [
        ":schedule",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/schedule:attributes",
    ],
)
