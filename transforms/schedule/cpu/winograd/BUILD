# Winograd's method for convolutions.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "convolution",
    srcs = ["convolution.cc"],
    hdrs = ["convolution.h"],
    deps = [
        "//analysis:facts",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//target",
        "//target:instructions",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/simplify:simplify_indices",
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
        ":integer_winograd",
        ":tiling",
        ":winograd_guard",
        ":winograd_transforms",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:substitute",
        "//ops:elements",
        "//transforms/loop/primitives:reductions",
        "//transforms/schedule:scheduler",
        "//transforms/schedule/cpu:given_plans",
        "//transforms/schedule/cpu:lanes_schedule",
        "//transforms/schedule/cpu:reduction_schedule",
        "//transforms/schedule/cpu/tile:chooser",
    ],
)

cc_library(
    name = "winograd_transforms",
    srcs = ["winograd_transforms.cc"],
    hdrs = ["winograd_transforms.h"],
    deps = [
        ":convolution",
        "//ir:arithmetic",
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tiling",
    srcs = ["tiling.cc"],
    hdrs = ["tiling.h"],
    deps = [
        ":convolution",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:substitute",
        "//ops:elements",
    ],
)

cc_library(
    name = "integer_winograd",
    srcs = ["integer_winograd.cc"],
    hdrs = ["integer_winograd.h"],
    deps = [
        ":convolution",
        ":tiling",
        ":winograd_transforms",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ops:elements",
        "//transforms/loop/primitives:buffers",
        "//transforms/schedule:scheduler",
        "//transforms/schedule/cpu:lanes_schedule",
        "//transforms/schedule/cpu:reduction_schedule",
        "//transforms/schedule/cpu/tile:register_tile",
    ],
)
