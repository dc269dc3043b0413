# Schedules for the work-groups of a GPU.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "grid_product",
    srcs = ["grid_product.cc"],
    hdrs = ["grid_product.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/algebra:sums",
        "//transforms/loop:blocked_sums",
        "//transforms/loop:buffers",
        "//transforms/loop:loop_nest",
        "//transforms/loop:reductions",
        "//transforms/loop:strides",
        "//transforms/loop:unroll",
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
        "//transforms/loop:accumulation",
        "//transforms/loop:reductions",
        "//transforms/loop:strides",
        "//transforms/schedule:grid",
        "//transforms/schedule:scheduler",
    ],
)
