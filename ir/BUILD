# Nodes, and the functors and builders that serve all three levels.

load("//third_party:cc.bzl", "cc_library", "cc_test", "headers_of")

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
    name = "node_pool",
    srcs = ["node_pool.cc"],
    hdrs = ["node_pool.h"],
)

# The kinds and the operations that they need to derive their own types. Joining two function
# types takes substitution, and so the mutator.
cc_library(
    name = "nodes",
    srcs = [
        "arithmetic.cc",
        "graph_exprs.cc",
        "kind.cc",
        "mutator.cc",
        "node.cc",
        "polynomial.cc",
        "scalar_exprs.cc",
        "stmts.cc",
        "structural.cc",
        "substitute.cc",
        "type_lattice.cc",
        "types.cc",
    ],
    hdrs = [
        "arithmetic.h",
        "categories.h",
        "declare_node.h",
        "graph_exprs.h",
        "hook_table.h",
        "kind.h",
        "match.h",
        "mutator.h",
        "node.h",
        "nodes.h",
        "polynomial.h",
        "scalar_exprs.h",
        "scoped_map.h",
        "stmts.h",
        "structural.h",
        "substitute.h",
        "type_lattice.h",
        "types.h",
        "walk.h",
    ],
    deps = [
        ":node_pool",
        ":span",
        ":stack",
        "//runtime:check",
        "//runtime:dtype",
        "//runtime:scalar",
        "//runtime:tensor",
        "//runtime/numbers:arithmetic",
        "//runtime/numbers:operators",
        "//third_party:absl",
    ],
)

cc_library(
    name = "functors",
    srcs = [
        "free_variables.cc",
        "visitor.cc",
    ],
    hdrs = [
        "free_variables.h",
        "rewrite.h",
        "visitor.h",
    ],
    deps = [
        ":nodes",
        ":stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "module",
    srcs = ["module.cc"],
    hdrs = ["module.h"],
    deps = [
        ":nodes",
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
    name = "subtype",
    srcs = ["subtype.cc"],
    hdrs = ["subtype.h"],
    deps = [
        ":nodes",
        ":stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "type_inference",
    srcs = ["type_inference.cc"],
    hdrs = ["type_inference.h"],
    deps = [
        ":functors",
        ":kernel_ops",
        ":nodes",
        ":op",
        ":subtype",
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
        ":functors",
        ":nodes",
        ":op",
        ":stack",
        ":type_inference",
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
        ":functors",
        ":module",
        ":nodes",
        ":subtype",
        ":type_inference",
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
        "//ir/text:parser",
    ],
)

cc_test(
    name = "functors_test",
    size = "small",
    srcs = [
        "depth_test.cc",
        "mutator_test.cc",
        "node_pool_test.cc",
        "slots_test.cc",
        "visitor_test.cc",
    ],
    deps = [
        ":functors",
        ":node_pool",
        ":nodes",
        ":test_support",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "graph_mutator_test",
    size = "small",
    srcs = [
        "graph_mutator_test.cc",
        "types_test.cc",
    ],
    deps = [
        ":graph_mutator",
        ":nodes",
        ":op",
        ":subtype",
        ":test_support",
        ":type_inference",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

headers_of(
    name = "functor_headers",
    library = ":functors",
)

sh_test(
    name = "match_test",
    size = "small",
    srcs = ["match_test.sh"],
    data = [":functor_headers"],
)

cc_test(
    name = "threads_test",
    size = "small",
    srcs = ["threads_test.cc"],
    deps = [
        ":functors",
        ":graph_mutator",
        ":module",
        ":nodes",
        ":op",
        ":test_support",
        ":type_inference",
        "//ir/text:printer",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "kernel_ops",
    srcs = ["kernel_ops.cc"],
    hdrs = ["kernel_ops.h"],
    deps = [
        ":nodes",
        ":op",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "affine_map",
    srcs = ["affine_map.cc"],
    hdrs = ["affine_map.h"],
    deps = [
        ":module",
        ":nodes",
    ],
)

cc_library(
    name = "sums",
    srcs = ["sums.cc"],
    hdrs = ["sums.h"],
    deps = [":nodes"],
)
