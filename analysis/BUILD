load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_analysis"])

cc_library(
    name = "dominance",
    srcs = ["dominance.cc"],
    hdrs = ["dominance.h"],
    deps = [
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "expanded_size",
    srcs = ["expanded_size.cc"],
    hdrs = ["expanded_size.h"],
    deps = [
        "//ir:module",
        "//ir:stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "verifier",
    srcs = ["verifier.cc"],
    hdrs = ["verifier.h"],
    deps = [
        ":dominance",
        "//analysis/verify:placement",
        "//analysis/verify:scopes",
        "//analysis/verify:slots",
        "//analysis/verify:types",
        "//ir:module",
        "//ir:op",
        "//ir:stack",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "interval",
    srcs = ["interval.cc"],
    hdrs = ["interval.h"],
    deps = [
        "//runtime:dtype",
        "//runtime/numbers:arithmetic",
        "//runtime/numbers:operators",
    ],
)

cc_library(
    name = "facts",
    srcs = [
        "facts.cc",
        "facts_corners.cc",
        "facts_prover.cc",
        "facts_summaries.cc",
    ],
    hdrs = [
        "facts.h",
        "facts_prover.h",
    ],
    deps = [
        ":interval",
        ":residue",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:module",
        "//ir:nodes",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/functors:scoped_map",
        "//runtime/numbers:arithmetic",
    ],
)

cc_library(
    name = "uses",
    srcs = ["uses.cc"],
    hdrs = ["uses.h"],
    deps = [
        "//ir:nodes",
        "//ir:type_inference",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_test(
    name = "verifier_test",
    size = "small",
    srcs = [
        "dominance_test.cc",
        "verifier_test.cc",
    ],
    deps = [
        ":dominance",
        ":expanded_size",
        ":verifier",
        "//ir:op",
        "//ir:type_inference",
        "//ir/text:parser",
        "//ops",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "facts_test",
    size = "small",
    srcs = ["facts_test.cc"],
    deps = [
        ":facts",
        ":interval",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir/text:printer",
        "//runtime/numbers:arithmetic",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "residue",
    srcs = ["residue.cc"],
    hdrs = ["residue.h"],
    deps = [
        ":interval",
        "//runtime/numbers:operators",
    ],
)

cc_library(
    name = "learn",
    srcs = ["learn.cc"],
    hdrs = ["learn.h"],
    deps = [
        ":facts",
        "//ir:nodes",
        "//ir:walk",
    ],
)

cc_library(
    name = "use_def",
    srcs = ["use_def.cc"],
    hdrs = ["use_def.h"],
    deps = [
        "//ir:nodes",
        "//ir:stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "statistics",
    srcs = ["statistics.cc"],
    hdrs = ["statistics.h"],
    deps = [
        ":facts",
        "//analysis/loops:regions",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)
