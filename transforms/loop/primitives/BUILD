# The transformations of loops that passes and schedules are made of.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "accumulation",
    srcs = ["accumulation.cc"],
    hdrs = ["accumulation.h"],
    deps = [
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir:walk",
    ],
)

cc_library(
    name = "band",
    srcs = ["band.cc"],
    hdrs = ["band.h"],
    deps = [
        ":loop_nest",
        ":site",
        "//analysis/loops:regions",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "blocked_sums",
    srcs = ["blocked_sums.cc"],
    hdrs = ["blocked_sums.h"],
    deps = [
        ":loop_nest",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:sums",
        "//third_party:absl",
    ],
)

cc_library(
    name = "buffers",
    srcs = ["buffers.cc"],
    hdrs = ["buffers.h"],
    deps = [
        ":loop_nest",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fast_path",
    srcs = ["fast_path.cc"],
    hdrs = ["fast_path.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:type_lattice",
        "//ir:walk",
        "//transforms/simplify:vectors",
    ],
)

cc_library(
    name = "jam",
    srcs = ["jam.cc"],
    hdrs = ["jam.h"],
    deps = [
        ":buffers",
        "//ir:nodes",
        "//ir:stack",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "legality",
    srcs = ["legality.cc"],
    hdrs = ["legality.h"],
    deps = [
        ":accumulation",
        ":site",
        "//analysis/loops:dependences",
        "//ir:arithmetic",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "loop_nest",
    srcs = ["loop_nest.cc"],
    hdrs = ["loop_nest.h"],
    deps = [
        "//analysis/loops:loop",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "partition",
    srcs = ["partition.cc"],
    hdrs = ["partition.h"],
    deps = [
        ":loop_nest",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
    ],
)

cc_library(
    name = "raise_transfers",
    srcs = ["raise_transfers.cc"],
    hdrs = ["raise_transfers.h"],
    deps = [
        ":site",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:rewrite",
        "//ir:stack",
    ],
)

cc_library(
    name = "reductions",
    srcs = ["reductions.cc"],
    hdrs = ["reductions.h"],
    deps = [
        ":accumulation",
        ":blocked_sums",
        ":loop_nest",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:substitute",
        "//ir:walk",
    ],
)

cc_library(
    name = "site",
    srcs = ["site.cc"],
    hdrs = ["site.h"],
    deps = [
        "//analysis/loops:accesses",
        "//analysis/loops:surroundings",
        "//ir:module",
        "//ir:stack",
        "//ir:structural",
        "//ir:walk",
        "//ir/algebra:affine_map",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/lower:flatten_storage",
        "//transforms/lower:lower_affine",
        "//transforms/simplify:simplify_indices",
    ],
)

cc_library(
    name = "strides",
    srcs = ["strides.cc"],
    hdrs = ["strides.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:walk",
        "//ir/algebra:polynomial",
    ],
)

cc_library(
    name = "subscript_checks",
    srcs = [
        "hoist_checks.cc",
        "subscript_checks.cc",
    ],
    hdrs = ["subscript_checks.h"],
    deps = [
        ":band",
        ":site",
        "//analysis/loops:bounds",
        "//ir:arithmetic",
        "//ir:mutator",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "unroll",
    srcs = ["unroll.cc"],
    hdrs = ["unroll.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:substitute",
    ],
)

cc_library(
    name = "vectorize",
    srcs = ["vectorize.cc"],
    hdrs = ["vectorize.h"],
    deps = [
        ":unroll",
        "//ir:arithmetic",
        "//ir:mutator",
        "//ir:nodes",
        "//ir:walk",
        "//third_party:absl",
        "//transforms/simplify:vectors",
    ],
)
