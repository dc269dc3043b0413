# Nodes, and the functors and builders that serve all three levels.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_ir"])

cc_library(
    name = "span",
    srcs = ["span.cc"],
    hdrs = ["span.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "stack",
    srcs = ["stack.cc"],
    hdrs = ["stack.h"],
    deps = ["//third_party:boost_context"],
)

cc_library(
    name = "module",
    srcs = ["module.cc"],
    hdrs = ["module.h"],
    deps = [
        ":nodes",
        ":structural",
        "//third_party:absl",
    ],
)

cc_library(
    name = "op",
    srcs = ["op.cc"],
    hdrs = ["op.h"],
    deps = [
        ":nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "op_replacement",
    hdrs = ["op_replacement.h"],
    deps = [":op"],
)

cc_library(
    name = "subtype",
    srcs = ["subtype.cc"],
    hdrs = ["subtype.h"],
    deps = [
        ":nodes",
        ":stack",
        ":substitute",
        ":type_lattice",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "type_inference",
    srcs = ["type_inference.cc"],
    hdrs = ["type_inference.h"],
    deps = [
        ":kernel_ops",
        ":nodes",
        ":op",
        ":rewrite",
        ":substitute",
        ":subtype",
        ":type_lattice",
        ":walk",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "block_builder",
    srcs = ["block_builder.cc"],
    hdrs = ["block_builder.h"],
    deps = [
        ":mutator",
        ":nodes",
        ":op",
        ":stack",
        ":structural",
        ":type_inference",
        "//ir/algebra:polynomial",
        "//ir/functors:scoped_map",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "graph_mutator",
    srcs = ["graph_mutator.cc"],
    hdrs = ["graph_mutator.h"],
    deps = [
        ":block_builder",
        ":module",
        ":mutator",
        ":structural",
        ":subtype",
        ":type_inference",
        ":type_lattice",
        ":walk",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "test_support",
    testonly = True,
    srcs = ["test_support.cc"],
    hdrs = ["test_support.h"],
    deps = [
        ":module",
        ":nodes",
        ":walk",
        "//ir/text:parser",
        "//ops",
    ],
)

cc_library(
    name = "kernel_ops",
    srcs = ["kernel_ops.cc"],
    hdrs = ["kernel_ops.h"],
    deps = [
        ":arithmetic",
        ":nodes",
        ":op",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "nodes",
    hdrs = ["nodes.h"],
    deps = [
        "//ir/nodes",
        "//ir/nodes:definitions",
    ],
)

cc_library(
    name = "arithmetic",
    srcs = ["arithmetic.cc"],
    hdrs = ["arithmetic.h"],
    deps = [
        "//ir/nodes",
        "//runtime/numbers:arithmetic",
    ],
)

cc_library(
    name = "free_variables",
    srcs = ["free_variables.cc"],
    hdrs = ["free_variables.h"],
    deps = [
        ":stack",
        "//ir/functors:scoped_map",
        "//ir/nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "match",
    hdrs = ["match.h"],
    deps = ["//ir/nodes"],
)

cc_library(
    name = "mutator",
    srcs = ["mutator.cc"],
    hdrs = ["mutator.h"],
    deps = [
        ":stack",
        ":walk",
        "//ir/functors:hook_table",
        "//ir/functors:scoped_map",
        "//ir/nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "rewrite",
    hdrs = ["rewrite.h"],
    deps = [":mutator"],
)

cc_library(
    name = "structural",
    srcs = ["structural.cc"],
    hdrs = ["structural.h"],
    deps = [
        ":stack",
        ":walk",
        "//ir/functors:scoped_map",
        "//ir/nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "substitute",
    srcs = ["substitute.cc"],
    hdrs = ["substitute.h"],
    deps = [
        ":match",
        ":mutator",
        ":walk",
        "//ir/nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "type_lattice",
    srcs = ["type_lattice.cc"],
    hdrs = ["type_lattice.h"],
    deps = [
        ":stack",
        ":structural",
        ":substitute",
        ":walk",
        "//ir/algebra:polynomial",
        "//ir/nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "visitor",
    srcs = ["visitor.cc"],
    hdrs = ["visitor.h"],
    deps = [
        ":nodes",
        ":stack",
        ":walk",
        "//ir/functors:hook_table",
        "//third_party:absl",
    ],
)

cc_library(
    name = "walk",
    hdrs = ["walk.h"],
    deps = [
        "//ir/nodes",
        "//third_party:absl",
    ],
)

cc_test(
    name = "types_test",
    size = "small",
    srcs = ["types_test.cc"],
    deps = [
        ":structural",
        ":subtype",
        ":test_support",
        ":type_inference",
        ":type_lattice",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "entry_attributes",
    hdrs = ["entry_attributes.h"],
    deps = [],
)
