# What the visitors and mutators in ir/ share, and their tests.

load("//third_party:cc.bzl", "cc_library", "cc_test", "headers_of")

package(default_visibility = ["//:from_ir"])

cc_library(
    name = "hook_table",
    hdrs = ["hook_table.h"],
    deps = [
        "//ir:match",
        "//ir/nodes",
    ],
)

cc_library(
    name = "scoped_map",
    hdrs = ["scoped_map.h"],
    deps = [
        "//ir/nodes",
        "//third_party:absl",
    ],
)

cc_test(
    name = "functors_test",
    size = "small",
    srcs = [
        "depth_test.cc",
        "graph_mutator_test.cc",
        "mutator_test.cc",
        "visitor_test.cc",
    ],
    deps = [
        "//ir:arithmetic",
        "//ir:free_variables",
        "//ir:graph_mutator",
        "//ir:match",
        "//ir:mutator",
        "//ir:op",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:substitute",
        "//ir:subtype",
        "//ir:test_support",
        "//ir:type_inference",
        "//ir:visitor",
        "//ir/nodes:node_pool",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "threads_test",
    size = "small",
    srcs = ["threads_test.cc"],
    deps = [
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:substitute",
        "//ir:test_support",
        "//ir:type_inference",
        "//ir/text:printer",
        "//third_party:gtest_main",
    ],
)

headers_of(
    name = "match_headers",
    library = "//ir:match",
)

sh_test(
    name = "match_test",
    size = "small",
    srcs = ["match_test.sh"],
    data = [":match_headers"],
)
