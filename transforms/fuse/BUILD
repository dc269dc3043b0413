# The passes that join ops, kernels or loops, so that less goes through memory.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "fuse_ops",
    srcs = ["fuse_ops.cc"],
    hdrs = ["fuse_ops.h"],
    deps = [
        ":decoders",
        ":input_views",
        ":rematerialize",
        "//analysis:uses",
        "//ir:arithmetic",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:rewrite",
        "//ir:type_inference",
        "//ir/algebra:polynomial",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/graph:outline",
    ],
)

cc_library(
    name = "fuse_rows",
    srcs = ["fuse_rows.cc"],
    hdrs = ["fuse_rows.h"],
    deps = [
        ":producer",
        ":row_stage",
        "//analysis:uses",
        "//ir:arithmetic",
        "//ir:free_variables",
        "//ir:module",
        "//ir:op",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
        "//transforms/graph:dead_code",
        "//transforms/graph:outline",
    ],
)

cc_library(
    name = "row_stage",
    srcs = ["row_stage.cc"],
    hdrs = ["row_stage.h"],
    deps = [
        ":kernel_call",
        "//analysis/loops:contraction",
        "//analysis/loops:loop",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:structural",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//transforms/loop/primitives:strides",
    ],
)

cc_library(
    name = "fuse_loops",
    srcs = ["fuse_loops.cc"],
    hdrs = ["fuse_loops.h"],
    deps = [
        ":fuse_slices",
        "//analysis/loops:regions",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:legality",
        "//transforms/loop/primitives:site",
    ],
)

cc_library(
    name = "fuse_slices",
    srcs = ["fuse_slices.cc"],
    hdrs = ["fuse_slices.h"],
    deps = [
        ":producer",
        "//analysis/loops:accesses",
        "//analysis/loops:regions",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:site",
        "//transforms/loop/primitives:subscript_checks",
    ],
)

cc_library(
    name = "rematerialize",
    srcs = ["rematerialize.cc"],
    hdrs = ["rematerialize.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//ir:walk",
        "//third_party:absl",
        "//transforms/graph:dead_code",
    ],
)

cc_library(
    name = "producer",
    srcs = ["producer.cc"],
    hdrs = ["producer.h"],
    deps = [
        "//analysis:facts",
        "//analysis/loops:regions",
        "//ir:arithmetic",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:loop_nest",
    ],
)

cc_library(
    name = "decoders",
    srcs = ["decoders.cc"],
    hdrs = ["decoders.h"],
    deps = [
        "//analysis:uses",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//third_party:absl",
        "//transforms/graph:dead_code",
        "//transforms/graph:stored_sizes",
    ],
)

cc_library(
    name = "input_views",
    srcs = ["input_views.cc"],
    hdrs = ["input_views.h"],
    deps = [
        "//analysis:uses",
        "//ir:match",
        "//ir:nodes",
        "//ir:op",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fuse_layers",
    srcs = ["fuse_layers.cc"],
    hdrs = ["fuse_layers.h"],
    deps = [
        ":bands",
        ":layer",
        "//analysis:uses",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:rewrite",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/graph:dead_code",
        "//transforms/graph:outline",
    ],
)

cc_library(
    name = "bands",
    srcs = ["bands.cc"],
    hdrs = ["bands.h"],
    deps = [
        ":layer",
        ":producer",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//target",
        "//transforms/loop/primitives:buffers",
    ],
)

cc_library(
    name = "layer",
    srcs = ["layer.cc"],
    hdrs = ["layer.h"],
    deps = [
        ":kernel_call",
        "//analysis:facts",
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//transforms:pass",
        "//transforms/schedule/cpu/winograd:convolution",
        "//transforms/simplify:simplify_indices",
    ],
)

cc_library(
    name = "kernel_call",
    srcs = ["kernel_call.cc"],
    hdrs = ["kernel_call.h"],
    deps = [
        "//analysis/loops:loop",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:op",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//transforms/graph:outline",
        "//transforms/schedule:attributes",
    ],
)
