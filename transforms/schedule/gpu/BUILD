# Schedules for the work-groups of a GPU.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "grid_product",
    srcs = ["grid_product.cc"],
    hdrs = ["grid_product.h"],
    deps = [
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/algebra:sums",
        "//transforms/loop/primitives:blocked_sums",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:strides",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule:grid",
        "//transforms/schedule:scheduler",
        "//transforms/simplify:simplify_indices",
    ],
)

cc_library(
    name = "grid_schedule",
    srcs = ["grid_schedule.cc"],
    hdrs = ["grid_schedule.h"],
    deps = [
        ":grid_product",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//runtime:status_macros",
        "//transforms:pass",
        "//transforms/loop/primitives:accumulation",
        "//transforms/loop/primitives:strides",
        "//transforms/schedule:attributes",
        "//transforms/schedule:grid",
        "//transforms/schedule:marked_loops",
        "//transforms/schedule:scheduler",
    ],
)
