load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "rewrite_with_facts",
    srcs = ["rewrite_with_facts.cc"],
    hdrs = ["rewrite_with_facts.h"],
    deps = [
        "//analysis:facts",
        "//analysis:learn",
        "//ir:mutator",
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fold",
    srcs = ["fold.cc"],
    hdrs = ["fold.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//runtime:scalar",
        "//runtime/numbers:arithmetic",
    ],
)

cc_library(
    name = "pattern",
    hdrs = ["pattern.h"],
    deps = [
        "//analysis:facts",
        "//ir:nodes",
        "//ir:walk",
        "//transforms:pass",
    ],
)

cc_library(
    name = "known_values",
    srcs = ["known_values.cc"],
    hdrs = ["known_values.h"],
    deps = [
        "//analysis:facts",
        "//ir:nodes",
        "//ir:op",
        "//ir:walk",
    ],
)

cc_library(
    name = "block_arguments",
    srcs = ["block_arguments.cc"],
    hdrs = ["block_arguments.h"],
    deps = [
        "//analysis:dominance",
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "survey",
    srcs = ["survey.cc"],
    hdrs = ["survey.h"],
    deps = [
        "//ir:nodes",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "greedy",
    srcs = ["greedy.cc"],
    hdrs = ["greedy.h"],
    deps = [
        ":block_arguments",
        ":fold",
        ":known_values",
        ":pattern",
        ":rewrite_with_facts",
        ":survey",
        "//analysis:facts",
        "//analysis:learn",
        "//analysis:uses",
        "//ir:mutator",
        "//ir:stack",
        "//ir:subtype",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/graph:dead_code",
    ],
)

cc_library(
    name = "graph_pattern",
    srcs = ["graph_pattern.cc"],
    hdrs = ["graph_pattern.h"],
    deps = [
        ":pattern",
        "//ir:nodes",
        "//ir:op",
        "//ir:structural",
        "//ir:type_inference",
        "//runtime:scalar",
        "//third_party:absl",
    ],
)

cc_test(
    name = "greedy_test",
    size = "medium",
    srcs = ["greedy_test.cc"],
    deps = [
        ":graph_pattern",
        ":greedy",
        "//analysis:use_def",
        "//ir:arithmetic",
        "//ir:structural",
        "//ir:test_support",
        "//ir:type_inference",
        "//ir/text:printer",
        "//third_party:gtest_main",
    ],
)
