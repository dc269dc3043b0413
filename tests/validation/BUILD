load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_tests"])

cc_library(
    name = "broken_passes",
    srcs = ["broken_passes.cc"],
    hdrs = ["broken_passes.h"],
    deps = [
        "//driver:compile",
        "//ir:arithmetic",
        "//ir:op",
        "//ir:rewrite",
        "//ir:type_inference",
        "//ir:walk",
        "//transforms:pass_manager",
        "//transforms:registry",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:vectorize",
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
        "//ir:arithmetic",
        "//ir:op",
        "//ir:rewrite",
        "//ir:type_inference",
        "//ir:walk",
        "//ir/text:printer",
        "//ops:elements",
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
