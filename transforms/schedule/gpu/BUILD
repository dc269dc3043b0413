# Schedules for the work-groups of a GPU.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "access_probe",
    srcs = ["access_probe.cc"],
    hdrs = ["access_probe.h"],
    deps = [
        ":work_items",
        "//analysis:facts",
        "//analysis/loops:loop",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//transforms/loop/primitives:strides",
        "//transforms/simplify:simplify_indices",
    ],
)

cc_library(
    name = "block_product",
    srcs = ["block_product.cc"],
    hdrs = ["block_product.h"],
    deps = [
        ":grid_plan",
        ":work_items",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/algebra:sums",
        "//third_party:absl",
        "//transforms/schedule:grid",
    ],
)

cc_library(
    name = "fused_attention",
    srcs = ["fused_attention.cc"],
    hdrs = ["fused_attention.h"],
    deps = [
        ":block_product",
        ":grid_chooser",
        ":row_chain",
        ":shared_fold",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/algebra:sums",
        "//target:group_limits",
        "//transforms/loop/primitives:accumulation",
        "//transforms/schedule:grid",
    ],
)

cc_library(
    name = "fused_rows",
    srcs = ["fused_rows.cc"],
    hdrs = ["fused_rows.h"],
    deps = [
        ":grid_chooser",
        ":row_chain",
        ":shared_fold",
        "//ir:arithmetic",
        "//ir/algebra:polynomial",
        "//target:group_limits",
    ],
)

cc_library(
    name = "grid_chooser",
    srcs = ["grid_chooser.cc"],
    hdrs = ["grid_chooser.h"],
    deps = [
        ":access_probe",
        ":block_product",
        ":grid_plan",
        ":shared_fold",
        "//ir:arithmetic",
        "//ir:walk",
        "//ir/algebra:sums",
        "//target:group_limits",
        "//third_party:absl",
        "//transforms/loop/primitives:accumulation",
        "//transforms/loop/primitives:legality",
    ],
)

cc_library(
    name = "grid_plan",
    srcs = ["grid_plan.cc"],
    hdrs = ["grid_plan.h"],
    deps = [
        "//third_party:absl",
        "//transforms/schedule:plan_text",
    ],
)

cc_library(
    name = "grid_schedule",
    srcs = ["grid_schedule.cc"],
    hdrs = ["grid_schedule.h"],
    deps = [
        ":access_probe",
        ":block_product",
        ":fused_attention",
        ":fused_rows",
        ":grid_chooser",
        ":panels",
        ":row_chain",
        ":shared_fold",
        ":staged_transpose",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//runtime:status_macros",
        "//target:group_limits",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/schedule:attributes",
        "//transforms/schedule:grid",
        "//transforms/schedule:marked_loops",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "panels",
    srcs = ["panels.cc"],
    hdrs = ["panels.h"],
    deps = [
        ":work_items",
        "//analysis:facts",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
        "//transforms/loop/primitives:buffers",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "row_chain",
    srcs = ["row_chain.cc"],
    hdrs = ["row_chain.h"],
    deps = [
        ":grid_chooser",
        ":work_items",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
        "//transforms/schedule:grid",
    ],
)

cc_library(
    name = "shared_fold",
    srcs = ["shared_fold.cc"],
    hdrs = ["shared_fold.h"],
    deps = [
        ":grid_plan",
        ":work_items",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:sums",
        "//third_party:absl",
        "//transforms/loop/primitives:accumulation",
        "//transforms/schedule:grid",
    ],
)

cc_library(
    name = "staged_transpose",
    srcs = ["staged_transpose.cc"],
    hdrs = ["staged_transpose.h"],
    deps = [
        ":access_probe",
        ":work_items",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:walk",
        "//target:group_limits",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "work_items",
    srcs = ["work_items.cc"],
    hdrs = ["work_items.h"],
    deps = [
        "//analysis/loops:loop",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir/algebra:polynomial",
        "//ir/algebra:sums",
        "//third_party:absl",
        "//transforms/loop/primitives:blocked_sums",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule:grid",
        "//transforms/schedule:scheduler",
        "//transforms/simplify:simplify_indices",
    ],
)
