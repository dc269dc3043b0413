load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "decompose_ops",
    srcs = ["decompose_ops.cc"],
    hdrs = ["decompose_ops.h"],
    deps = [
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:rewrite",
        "//ir:type_inference",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fold_scales",
    srcs = ["fold_scales.cc"],
    hdrs = ["fold_scales.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//ir/algebra:polynomial",
        "//ops",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/rewrite:graph_pattern",
        "//transforms/rewrite:greedy",
    ],
)

cc_library(
    name = "choose_layout",
    srcs = ["choose_layout.cc"],
    hdrs = ["choose_layout.h"],
    deps = [
        ":stored_sizes",
        "//analysis:uses",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:type_inference",
        "//ir:walk",
        "//ops",
        "//target",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/schedule/cpu/winograd:convolution",
    ],
)

cc_library(
    name = "dead_code",
    srcs = ["dead_code.cc"],
    hdrs = ["dead_code.h"],
    deps = [
        "//ir:module",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fold_constants",
    srcs = ["fold_constants.cc"],
    hdrs = ["fold_constants.h"],
    deps = [
        ":outline",
        ":stored_sizes",
        "//interp:interpreter",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:rewrite",
        "//ir:type_inference",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
    ],
)

cc_library(
    name = "name_dimensions",
    srcs = ["name_dimensions.cc"],
    hdrs = ["name_dimensions.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:free_variables",
        "//ir:nodes",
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
    name = "outline",
    srcs = ["outline.cc"],
    hdrs = ["outline.h"],
    deps = [
        ":name_dimensions",
        "//analysis:uses",
        "//ir:free_variables",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "bind_symbols",
    srcs = ["bind_symbols.cc"],
    hdrs = ["bind_symbols.h"],
    deps = [
        "//analysis:verifier",
        "//ir:module",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:subtype",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/rewrite:fold",
        "//transforms/simplify:control_flow",
    ],
)

cc_library(
    name = "common_subexpressions",
    srcs = ["common_subexpressions.cc"],
    hdrs = ["common_subexpressions.h"],
    deps = [
        "//analysis:uses",
        "//ir:graph_mutator",
        "//ir:mutator",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:subtype",
        "//ir:type_inference",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/rewrite:fold",
    ],
)

cc_library(
    name = "inline_calls",
    srcs = ["inline_calls.cc"],
    hdrs = ["inline_calls.h"],
    deps = [
        ":dead_code",
        "//analysis:uses",
        "//analysis/verify:types",
        "//ir:free_variables",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:mutator",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:substitute",
        "//ir:subtype",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/simplify:control_flow",
    ],
)

cc_library(
    name = "lift_functions",
    srcs = ["lift_functions.cc"],
    hdrs = ["lift_functions.h"],
    deps = [
        ":dead_code",
        ":outline",
        "//ir:free_variables",
        "//ir:module",
        "//ir:mutator",
        "//ir:substitute",
        "//ir:subtype",
        "//ir:type_inference",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "stored_sizes",
    srcs = ["stored_sizes.cc"],
    hdrs = ["stored_sizes.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "open_entry",
    srcs = ["open_entry.cc"],
    hdrs = ["open_entry.h"],
    deps = [
        ":dataflow",
        "//ir:entry_attributes",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:nodes",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dataflow",
    hdrs = ["dataflow.h"],
    deps = [
        "//ir:nodes",
        "//ir:rewrite",
    ],
)

cc_library(
    name = "keep_state",
    srcs = ["keep_state.cc"],
    hdrs = ["keep_state.h"],
    deps = [
        ":dead_code",
        ":open_entry",
        "//ir:arithmetic",
        "//ir:entry_attributes",
        "//ir:match",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:structural",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//ops:type_rules",
        "//runtime:interface",
        "//runtime:state",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "last_row",
    srcs = ["last_row.cc"],
    hdrs = ["last_row.h"],
    deps = [
        ":open_entry",
        "//ir:arithmetic",
        "//ir:free_variables",
        "//ir:match",
        "//ir:nodes",
        "//ir:op",
        "//ir:structural",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/rewrite:greedy",
    ],
)
