# Schedules for a processor's vectors, registers and caches.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "interleaved_map",
    srcs = ["interleaved_map.cc"],
    hdrs = ["interleaved_map.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:partition",
        "//transforms/loop/primitives:strides",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "lanes_schedule",
    srcs = ["lanes_schedule.cc"],
    hdrs = ["lanes_schedule.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:partition",
        "//transforms/loop/primitives:strides",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "map_schedule",
    srcs = ["map_schedule.cc"],
    hdrs = ["map_schedule.h"],
    deps = [
        ":interleaved_map",
        ":lanes_schedule",
        ":transposed_map",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:partition",
        "//transforms/loop/primitives:strides",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "reduction_schedule",
    srcs = ["reduction_schedule.cc"],
    hdrs = ["reduction_schedule.h"],
    deps = [
        ":few_rows",
        ":given_plans",
        ":regroup",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//transforms/loop/primitives:partition",
        "//transforms/loop/primitives:reductions",
        "//transforms/loop/primitives:strides",
        "//transforms/schedule:plan",
        "//transforms/schedule:scheduler",
        "//transforms/schedule/cpu/tile:builder",
        "//transforms/schedule/cpu/tile:chooser",
    ],
)

cc_library(
    name = "transposed_map",
    srcs = ["transposed_map.cc"],
    hdrs = ["transposed_map.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:strides",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "regroup",
    srcs = ["regroup.cc"],
    hdrs = ["regroup.h"],
    deps = [
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//ops:elements",
        "//third_party:absl",
        "//transforms/loop/primitives:accumulation",
        "//transforms/loop/primitives:strides",
        "//transforms/schedule:scheduler",
        "//transforms/schedule/cpu/tile:chooser",
    ],
)

cc_library(
    name = "single_row",
    srcs = ["single_row.cc"],
    hdrs = ["single_row.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "few_rows",
    srcs = ["few_rows.cc"],
    hdrs = ["few_rows.h"],
    deps = [
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:match",
        "//ir:substitute",
        "//ir:walk",
        "//third_party:absl",
        "//transforms/loop/primitives:accumulation",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:reductions",
        "//transforms/loop/primitives:strides",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule:plan",
        "//transforms/schedule:scheduler",
        "//transforms/schedule/cpu/tile:axes",
        "//transforms/schedule/cpu/tile:chooser",
        "//transforms/schedule/cpu/tile:prefetches",
    ],
)

cc_library(
    name = "given_plans",
    srcs = ["given_plans.cc"],
    hdrs = ["given_plans.h"],
    deps = [
        "//analysis/loops:reduction_nest",
        "//ir:walk",
        "//ir/algebra:sums",
        "//third_party:absl",
        "//transforms/loop/primitives:legality",
        "//transforms/schedule:plan",
        "//transforms/schedule:scheduler",
        "//transforms/schedule/cpu/tile:axes",
        "//transforms/schedule/cpu/tile:packing",
    ],
)
