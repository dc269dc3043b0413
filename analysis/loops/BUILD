load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_analysis"])

cc_library(
    name = "constraints",
    srcs = ["constraints.cc"],
    hdrs = ["constraints.h"],
    deps = [
        "//third_party:absl",
        "//third_party:isl",
    ],
)

cc_library(
    name = "integer_set",
    srcs = ["integer_set.cc"],
    hdrs = ["integer_set.h"],
    deps = [
        ":constraints",
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "block_tree",
    srcs = ["block_tree.cc"],
    hdrs = ["block_tree.h"],
    deps = [
        "//analysis:dominance",
        "//ir:nodes",
    ],
)

cc_library(
    name = "block_facts",
    srcs = ["block_facts.cc"],
    hdrs = ["block_facts.h"],
    deps = [
        ":block_tree",
        "//analysis:facts",
        "//analysis:learn",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:stack",
        "//ir:structural",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "surroundings",
    srcs = [
        "surroundings.cc",
        "surroundings_blocks.cc",
    ],
    hdrs = ["surroundings.h"],
    deps = [
        ":block_facts",
        ":block_tree",
        ":integer_set",
        "//analysis:facts",
        "//analysis:learn",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:stack",
        "//ir:walk",
        "//ir/functors:scoped_map",
        "//third_party:absl",
    ],
)

cc_library(
    name = "accesses",
    srcs = ["accesses.cc"],
    hdrs = ["accesses.h"],
    deps = [
        ":surroundings",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:nodes",
        "//ir:stack",
        "//ir:walk",
    ],
)

cc_library(
    name = "dependences",
    srcs = ["dependences.cc"],
    hdrs = ["dependences.h"],
    deps = [
        ":accesses",
        ":integer_set",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//third_party:absl",
    ],
)

cc_library(
    name = "regions",
    srcs = ["regions.cc"],
    hdrs = ["regions.h"],
    deps = [
        ":accesses",
        "//ir:arithmetic",
        "//ir:walk",
        "//ir/algebra:polynomial",
    ],
)

cc_library(
    name = "bounds",
    srcs = ["bounds.cc"],
    hdrs = ["bounds.h"],
    deps = [
        ":surroundings",
        "//ir:arithmetic",
        "//third_party:absl",
    ],
)

cc_library(
    name = "loop",
    hdrs = ["loop.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
    ],
)

cc_library(
    name = "contraction",
    srcs = ["contraction.cc"],
    hdrs = ["contraction.h"],
    deps = [
        ":loop",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "reduction_nest",
    srcs = ["reduction_nest.cc"],
    hdrs = ["reduction_nest.h"],
    deps = [
        ":contraction",
        ":loop",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:walk",
    ],
)

cc_test(
    name = "contraction_test",
    size = "small",
    srcs = ["contraction_test.cc"],
    deps = [
        ":reduction_nest",
        "//ir:test_support",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
