# The tensor ops, and the pieces that their definitions share.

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
        "//ops/nn",
        "//ops/primitive",
    ],
)

cc_library(
    name = "elements",
    srcs = ["elements.cc"],
    hdrs = ["elements.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:type_inference",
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
