# The kinds of node. Include ir/nodes.h to get them all.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_ir"])

cc_library(
    name = "nodes",
    hdrs = [
        "categories.h",
        "declare_node.h",
        "graph_exprs.h",
        "kind.h",
        "node.h",
        "scalar_exprs.h",
        "stmts.h",
        "types.h",
    ],
    deps = [
        "//ir:span",
        "//runtime:check",
        "//runtime:dtype",
        "//runtime:scalar",
        "//runtime:tensor",
        "//runtime/numbers:operators",
        "//third_party:absl",
    ],
)

# A node derives its type with the type lattice, which is built on the headers above.
cc_library(
    name = "definitions",
    srcs = [
        "graph_exprs.cc",
        "kind.cc",
        "node.cc",
        "scalar_exprs.cc",
        "stmts.cc",
        "types.cc",
    ],
    visibility = ["//ir:__pkg__"],
    deps = [
        ":node_pool",
        ":nodes",
        "//ir:type_lattice",
        "//runtime:check",
        "//third_party:absl",
    ],
)

cc_library(
    name = "node_pool",
    srcs = ["node_pool.cc"],
    hdrs = ["node_pool.h"],
)

cc_test(
    name = "nodes_test",
    size = "small",
    srcs = [
        "node_pool_test.cc",
        "slots_test.cc",
    ],
    deps = [
        ":node_pool",
        "//ir:mutator",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:test_support",
        "//ir:visitor",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
