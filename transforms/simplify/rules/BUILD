load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "rule",
    srcs = [
        "comparisons.cc",
        "divisions.cc",
        "extremes.cc",
        "floats.cc",
        "logic.cc",
        "products.cc",
        "rule.cc",
        "selects.cc",
        "sums.cc",
    ],
    hdrs = ["rule.h"],
    deps = [
        "//ir:nodes",
        "//ir:walk",
        "//ir/text:parser",
        "//third_party:absl",
    ],
)

cc_library(
    name = "prover",
    testonly = True,
    srcs = ["prover.cc"],
    hdrs = ["prover.h"],
    deps = [
        ":rule",
        "//ir:nodes",
        "//ir:walk",
        "//third_party:z3",
    ],
)

cc_test(
    name = "rules_test",
    size = "medium",
    srcs = ["rules_test.cc"],
    data = ["//docs:simplifier.md"],
    deps = [
        ":prover",
        ":rule",
        "//ir:arithmetic",
        "//ir:walk",
        "//ir/text:printer",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//transforms/rewrite:fold",
        "//transforms/simplify:apply_rules",
        "//transforms/simplify:weight",
    ],
)
