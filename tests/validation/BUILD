load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_tests"])

cc_library(
    name = "broken_passes",
    srcs = ["broken_passes.cc"],
    hdrs = ["broken_passes.h"],
    deps = [
        "//driver:compile",
        "//ir:functors",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//transforms:pass_manager",
        "//transforms:registry",
        "//transforms/loop:loop_nest",
        "//transforms/loop:vectorize",
        "//transforms/simplify",
    ],
)

cc_test(
    name = "bounds_test",
    size = "medium",
    srcs = ["bounds_test.cc"],
    deps = [
        "//checking/validation:validate",
        "//driver:load",
        "//ir:functors",
        "//ir:nodes",
        "//ir:op",
        "//ir:type_inference",
        "//ir/ops:formulas",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//transforms:registry",
    ],
)

cc_test(
    name = "validation_test",
    size = "medium",
    srcs = ["validation_test.cc"],
    deps = [
        ":broken_passes",
        "//checking:weft_case",
        "//checking/fuzz:fuzzer",
        "//checking/reduce",
        "//checking/validation:validate",
        "//driver:load",
        "//ir/text:printer",
        "//runtime:externs",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//transforms:registry",
    ],
)
