# Schedules for a processor's vectors, registers and caches.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "cache_blocks",
    srcs = ["cache_blocks.cc"],
    hdrs = ["cache_blocks.h"],
    deps = [
        ":product_nest",
        "//ir:arithmetic",
        "//ir:walk",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "convolution",
    srcs = ["convolution.cc"],
    hdrs = ["convolution.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//transforms/loop:loop_nest",
        "//transforms/schedule:scheduler",
        "//transforms/simplify:simplify_indices",
    ],
)

cc_library(
    name = "interleaved_map",
    srcs = ["interleaved_map.cc"],
    hdrs = ["interleaved_map.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//transforms/loop:loop_nest",
        "//transforms/loop:partition",
        "//transforms/loop:strides",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "lanes_schedule",
    srcs = ["lanes_schedule.cc"],
    hdrs = ["lanes_schedule.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//transforms/loop:loop_nest",
        "//transforms/loop:partition",
        "//transforms/loop:strides",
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
        "//ir:walk",
        "//transforms/loop:loop_nest",
        "//transforms/loop:partition",
        "//transforms/loop:strides",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "pack_factor",
    srcs = ["pack_factor.cc"],
    hdrs = ["pack_factor.h"],
    deps = [
        ":product_nest",
        ":transposed_map",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:walk",
        "//transforms/loop:buffers",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "product_nest",
    srcs = ["product_nest.cc"],
    hdrs = ["product_nest.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:walk",
        "//transforms/loop:blocked_sums",
        "//transforms/loop:buffers",
        "//transforms/loop:loop_nest",
        "//transforms/loop:reductions",
        "//transforms/loop:strides",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "reduction_schedule",
    srcs = ["reduction_schedule.cc"],
    hdrs = ["reduction_schedule.h"],
    deps = [
        ":tiled_reduction",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:type_lattice",
        "//ir:walk",
        "//transforms/loop:accumulation",
        "//transforms/loop:loop_nest",
        "//transforms/loop:reductions",
        "//transforms/loop:strides",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "register_tile",
    srcs = ["register_tile.cc"],
    hdrs = ["register_tile.h"],
    deps = ["//target"],
)

cc_library(
    name = "staged_epilogue",
    srcs = ["staged_epilogue.cc"],
    hdrs = ["staged_epilogue.h"],
    deps = [
        ":lanes_schedule",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//transforms/loop:unroll",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "tiled_reduction",
    srcs = ["tiled_reduction.cc"],
    hdrs = ["tiled_reduction.h"],
    deps = [
        ":cache_blocks",
        ":pack_factor",
        ":product_nest",
        ":register_tile",
        ":staged_epilogue",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//transforms/loop:jam",
        "//transforms/loop:loop_nest",
        "//transforms/loop:partition",
        "//transforms/loop:unroll",
        "//transforms/schedule:scheduler",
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
        "//transforms/loop:loop_nest",
        "//transforms/loop:strides",
        "//transforms/loop:unroll",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "winograd_guard",
    srcs = ["winograd_guard.cc"],
    hdrs = ["winograd_guard.h"],
    deps = [
        ":convolution",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:substitute",
        "//ops:elements",
        "//third_party:absl",
    ],
)

cc_library(
    name = "winograd_schedule",
    srcs = ["winograd_schedule.cc"],
    hdrs = ["winograd_schedule.h"],
    deps = [
        ":convolution",
        ":lanes_schedule",
        ":reduction_schedule",
        ":tiled_reduction",
        ":winograd_guard",
        ":winograd_size",
        ":winograd_transforms",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ops:elements",
        "//transforms/loop:loop_nest",
        "//transforms/loop:reductions",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "winograd_size",
    srcs = ["winograd_size.cc"],
    hdrs = ["winograd_size.h"],
    deps = [
        "//ir:nodes",
        "//transforms:pass",
    ],
)

cc_library(
    name = "winograd_transforms",
    srcs = ["winograd_transforms.cc"],
    hdrs = ["winograd_transforms.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//third_party:absl",
    ],
)
