# Reductions in register tiles: the plan, its chooser and its builder.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "register_tile",
    srcs = ["register_tile.cc"],
    hdrs = ["register_tile.h"],
    deps = ["//target"],
)

cc_library(
    name = "short_tiles",
    srcs = ["short_tiles.cc"],
    hdrs = ["short_tiles.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//transforms/loop/primitives:unroll",
    ],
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
    name = "axes",
    srcs = ["axes.cc"],
    hdrs = ["axes.h"],
    deps = [
        "//analysis/loops:reduction_nest",
        "//ir:walk",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:reductions",
    ],
)

cc_library(
    name = "builder",
    srcs = ["builder.cc"],
    hdrs = ["builder.h"],
    deps = [
        ":axes",
        ":block_steps",
        ":packing",
        ":prefetches",
        ":short_tiles",
        ":staged_epilogue",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//target:instructions",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:jam",
        "//transforms/loop/primitives:partition",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule:plan",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "chooser",
    srcs = ["chooser.cc"],
    hdrs = ["chooser.h"],
    deps = [
        ":axes",
        ":packing",
        ":register_tile",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//target:instructions",
        "//transforms/loop/primitives:accumulation",
        "//transforms/loop/primitives:strides",
        "//transforms/schedule:plan",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "packing",
    srcs = ["packing.cc"],
    hdrs = ["packing.h"],
    deps = [
        ":axes",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ops:elements",
        "//target:instructions",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:strides",
        "//transforms/schedule:scheduler",
        "//transforms/schedule/cpu:map_schedule",
        "//transforms/schedule/cpu:transposed_map",
    ],
)

cc_library(
    name = "prefetches",
    srcs = ["prefetches.cc"],
    hdrs = ["prefetches.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/schedule:scheduler",
    ],
)

cc_test(
    name = "chooser_test",
    size = "small",
    srcs = ["chooser_test.cc"],
    deps = [
        "//ir:test_support",
        "//ir/text:printer",
        "//ops",
        "//target",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//transforms:pass_manager",
        "//transforms:registry",
        "//transforms/schedule:plan",
    ],
)

cc_library(
    name = "block_chooser",
    srcs = ["block_chooser.cc"],
    hdrs = ["block_chooser.h"],
    deps = [
        ":axes",
        ":packing",
        "//analysis/loops:reduction_nest",
        "//ir:walk",
        "//target:instructions",
        "//transforms/schedule:plan",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "block_steps",
    srcs = ["block_steps.cc"],
    hdrs = ["block_steps.h"],
    deps = [
        ":axes",
        ":packing",
        ":prefetches",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:substitute",
        "//target:instructions",
        "//transforms/schedule:plan",
        "//transforms/schedule:scheduler",
    ],
)
