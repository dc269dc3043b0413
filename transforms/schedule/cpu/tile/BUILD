# Reductions in register tiles: the plan, its chooser and its builder.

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
    name = "pack_factor",
    srcs = ["pack_factor.cc"],
    hdrs = ["pack_factor.h"],
    deps = [
        ":product_nest",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:walk",
        "//transforms/loop/primitives:buffers",
        "//transforms/schedule:scheduler",
        "//transforms/schedule/cpu:transposed_map",
    ],
)

cc_library(
    name = "product_nest",
    srcs = ["product_nest.cc"],
    hdrs = ["product_nest.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:walk",
        "//transforms/loop/primitives:blocked_sums",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:reductions",
        "//transforms/loop/primitives:strides",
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
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule:scheduler",
        "//transforms/schedule/cpu:lanes_schedule",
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
        "//transforms/loop/primitives:jam",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:partition",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule:scheduler",
    ],
)
