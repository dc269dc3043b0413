# The tensor ops, the formula language, and the pieces that element rules share.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_ops"])

# Each op registers itself when it is linked. The tests of the layers below parse calls of ops.
cc_library(
    name = "ops",
    visibility = [
        "//:from_ops",
        "//analysis:__subpackages__",
        "//ir:__subpackages__",
    ],
    deps = [
        "//ops/ml",
        "//ops/nn",
        "//ops/primitive",
        "//ops/quantized",
    ],
)

cc_library(
    name = "elements",
    srcs = ["elements.cc"],
    hdrs = ["elements.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:op",
        "//runtime/numbers:arithmetic",
        "//third_party:absl",
    ],
)

cc_library(
    name = "type_rules",
    srcs = ["type_rules.cc"],
    hdrs = ["type_rules.h"],
    deps = [
        "//ir:nodes",
        "//ir:op",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "ops_test",
    size = "small",
    srcs = ["ops_test.cc"],
    deps = [
        ":ops",
        "//ir:op",
        "//ir/text:parser",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "dims",
    srcs = ["formula/dims.cc"],
    hdrs = ["dims.h"],
    deps = [
        ":builder",
        ":errors",
        ":type_rules",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:type_lattice",
    ],
)

cc_library(
    name = "array",
    srcs = [
        "formula/array.cc",
        "formula/array_layout.cc",
        "formula/array_matching.cc",
    ],
    hdrs = ["array.h"],
    deps = [
        ":builder",
        ":dims",
        ":elements",
        ":errors",
        ":known_values",
        ":type_rules",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
    ],
)

cc_library(
    name = "formula",
    srcs = ["formula/formula.cc"],
    hdrs = ["formula.h"],
    deps = [
        ":array",
        ":builder",
        ":dims",
        ":errors",
        ":known_values",
        "//ir:op",
        "//ir/text:printer",
        "//runtime:check",
        "//third_party:absl",
    ],
)

cc_library(
    name = "builder",
    srcs = ["formula/builder.cc"],
    hdrs = ["formula/builder.h"],
    deps = [
        ":errors",
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:block_builder",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//runtime:check",
        "//third_party:absl",
    ],
)

cc_library(
    name = "known_values",
    srcs = ["formula/known_values.cc"],
    hdrs = ["formula/known_values.h"],
    deps = [
        ":builder",
        ":errors",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:op",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//runtime/numbers:arithmetic",
    ],
)

cc_library(
    name = "errors",
    hdrs = ["formula/errors.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "define",
    srcs = [
        "own/by_element.cc",
        "own/by_external.cc",
        "own/define.cc",
    ],
    hdrs = ["define.h"],
    deps = [
        ":builder",
        ":elements",
        ":formula",
        ":safe_element",
        ":type_rules",
        ":usage",
        "//analysis:facts",
        "//analysis:verifier",
        "//ir:free_variables",
        "//ir:module",
        "//ir:op",
        "//ir:op_replacement",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/text:printer",
        "//runtime:check",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "safe_element",
    srcs = ["own/safe_element.cc"],
    hdrs = ["own/safe_element.h"],
    deps = [
        ":elements",
        ":errors",
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:stack",
        "//ir:substitute",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "usage",
    hdrs = ["own/usage.h"],
)
