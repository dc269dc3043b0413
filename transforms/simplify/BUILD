load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "simplify_indices",
    srcs = ["simplify_indices.cc"],
    hdrs = ["simplify_indices.h"],
    deps = [
        ":control_flow",
        ":index_algebra",
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir/algebra:polynomial",
        "//transforms/rewrite:rewrite_with_facts",
    ],
)

cc_library(
    name = "weight",
    hdrs = ["weight.h"],
    deps = [
        "//ir:nodes",
    ],
)

cc_library(
    name = "apply_rules",
    srcs = ["apply_rules.cc"],
    hdrs = ["apply_rules.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir:walk",
        "//third_party:absl",
        "//transforms/rewrite:fold",
        "//transforms/rewrite:pattern",
        "//transforms/simplify/rules:rule",
    ],
)

cc_library(
    name = "write_sum",
    srcs = ["write_sum.cc"],
    hdrs = ["write_sum.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "index_algebra",
    srcs = ["index_algebra.cc"],
    hdrs = ["index_algebra.h"],
    deps = [
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir/algebra:polynomial",
    ],
)

cc_library(
    name = "subscripts",
    srcs = ["subscripts.cc"],
    hdrs = ["subscripts.h"],
    deps = [
        ":index_algebra",
        ":overflow",
        ":weight",
        ":write_sum",
        "//ir:arithmetic",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//transforms/rewrite:pattern",
    ],
)

cc_library(
    name = "overflow",
    srcs = ["overflow.cc"],
    hdrs = ["overflow.h"],
    deps = [
        "//analysis:facts",
        "//ir:nodes",
        "//ir/algebra:polynomial",
    ],
)

cc_library(
    name = "control_flow",
    srcs = ["control_flow.cc"],
    hdrs = ["control_flow.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:mutator",
        "//ir:nodes",
        "//ir:op",
        "//ir:stack",
        "//ir:structural",
        "//ir:walk",
        "//transforms/rewrite:fold",
        "//transforms/rewrite:known_values",
        "//transforms/rewrite:pattern",
    ],
)

cc_library(
    name = "counted_loops",
    srcs = ["counted_loops.cc"],
    hdrs = ["counted_loops.h"],
    deps = [
        ":overflow",
        ":write_sum",
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
    ],
)

cc_library(
    name = "loops",
    srcs = ["loops.cc"],
    hdrs = ["loops.h"],
    deps = [
        ":counted_loops",
        "//ir:arithmetic",
        "//transforms/rewrite:pattern",
    ],
)

cc_library(
    name = "shapes",
    srcs = ["shapes.cc"],
    hdrs = ["shapes.h"],
    deps = [
        ":overflow",
        ":weight",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//ir/algebra:polynomial",
        "//transforms/rewrite:pattern",
    ],
)

cc_library(
    name = "casts",
    srcs = ["casts.cc"],
    hdrs = ["casts.h"],
    deps = [
        "//ir:arithmetic",
        "//transforms/rewrite:pattern",
    ],
)

cc_library(
    name = "vectors",
    srcs = ["vectors.cc"],
    hdrs = ["vectors.h"],
    deps = [
        ":overflow",
        "//ir:arithmetic",
        "//ir:nodes",
        "//transforms/rewrite:pattern",
    ],
)

cc_library(
    name = "simplify",
    srcs = ["simplify.cc"],
    hdrs = ["simplify.h"],
    deps = [
        ":apply_rules",
        ":casts",
        ":control_flow",
        ":loops",
        ":shapes",
        ":subscripts",
        ":vectors",
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:nodes",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/rewrite:fold",
        "//transforms/rewrite:greedy",
        "//transforms/rewrite:pattern",
    ],
)

cc_test(
    name = "simplify_test",
    size = "medium",
    srcs = ["simplify_test.cc"],
    deps = [
        ":casts",
        ":simplify",
        "//ir:arithmetic",
        "//ir:test_support",
        "//ir/text:printer",
        "//runtime/numbers:arithmetic",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
