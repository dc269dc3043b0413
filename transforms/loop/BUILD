load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "reorder",
    srcs = ["reorder.cc"],
    hdrs = ["reorder.h"],
    deps = [
        "//analysis/loops:regions",
        "//ir:arithmetic",
        "//runtime:status_macros",
        "//target",
        "//third_party:absl",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:legality",
        "//transforms/loop/primitives:site",
        "//transforms/loop/primitives:strides",
    ],
)

cc_library(
    name = "unroll_passes",
    srcs = ["unroll_passes.cc"],
    hdrs = ["unroll_passes.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:jam",
        "//transforms/loop/primitives:legality",
        "//transforms/loop/primitives:site",
        "//transforms/loop/primitives:unroll",
    ],
)

cc_library(
    name = "distribute",
    srcs = ["distribute.cc"],
    hdrs = ["distribute.h"],
    deps = [
        "//ir:substitute",
        "//ir:walk",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:legality",
        "//transforms/loop/primitives:site",
    ],
)

cc_library(
    name = "hoist",
    srcs = ["hoist.cc"],
    hdrs = ["hoist.h"],
    deps = [
        "//analysis/loops:dependences",
        "//ir:arithmetic",
        "//ir:free_variables",
        "//ir:mutator",
        "//ir:stack",
        "//ir:structural",
        "//ir:walk",
        "//third_party:absl",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:site",
        "//transforms/simplify:overflow",
    ],
)

cc_library(
    name = "forward_stores",
    srcs = ["forward_stores.cc"],
    hdrs = ["forward_stores.h"],
    deps = [
        "//analysis/loops:dependences",
        "//ir:rewrite",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
        "//transforms/loop/primitives:site",
    ],
)

cc_library(
    name = "generate_dma",
    srcs = ["generate_dma.cc"],
    hdrs = ["generate_dma.h"],
    deps = [
        "//analysis/loops:regions",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//runtime:status_macros",
        "//target",
        "//third_party:absl",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:site",
        "//transforms/loop/primitives:subscript_checks",
    ],
)

cc_library(
    name = "vectorize_loops",
    srcs = ["vectorize_loops.cc"],
    hdrs = ["vectorize_loops.h"],
    deps = [
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:walk",
        "//runtime:status_macros",
        "//target",
        "//third_party:absl",
        "//transforms/loop/primitives:accumulation",
        "//transforms/loop/primitives:band",
        "//transforms/loop/primitives:legality",
        "//transforms/loop/primitives:raise_transfers",
        "//transforms/loop/primitives:reductions",
        "//transforms/loop/primitives:site",
        "//transforms/loop/primitives:subscript_checks",
        "//transforms/loop/primitives:vectorize",
        "//transforms/rewrite:rewrite_with_facts",
    ],
)

cc_library(
    name = "reports",
    srcs = ["reports.cc"],
    hdrs = ["reports.h"],
    deps = [
        "//analysis:statistics",
        "//analysis/loops:dependences",
        "//analysis/loops:regions",
        "//ir:arithmetic",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//third_party:absl",
        "//third_party:json",
        "//transforms/loop/primitives:site",
    ],
)

cc_library(
    name = "check_parallel",
    srcs = ["check_parallel.cc"],
    hdrs = ["check_parallel.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//transforms/loop/primitives:legality",
        "//transforms/loop/primitives:site",
    ],
)

cc_library(
    name = "reduce_loops",
    srcs = ["reduce_loops.cc"],
    hdrs = ["reduce_loops.h"],
    deps = [
        "//analysis/loops:reduction_nest",
        "//ir:arithmetic",
        "//ir:walk",
        "//transforms/loop/primitives:blocked_sums",
        "//transforms/loop/primitives:reductions",
        "//transforms/loop/primitives:site",
    ],
)
