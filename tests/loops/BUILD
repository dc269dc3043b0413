load("//third_party:cc.bzl", "cc_test")

cc_test(
    name = "dependences_test",
    size = "medium",
    srcs = [
        "dependences_test.cc",
        "random_cfgs_test.cc",
    ],
    deps = [
        "//analysis:dominance",
        "//analysis/loops:dependences",
        "//checking/fuzz:dice",
        "//checking/fuzz:random_loops",
        "//ir:test_support",
        "//ir/text:printer",
        "//runtime/numbers:arithmetic",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//transforms/lower:check_bounds",
        "//transforms/rewrite:fold",
    ],
)

cc_test(
    name = "random_loops_test",
    size = "medium",
    srcs = ["random_loops_test.cc"],
    deps = [
        "//analysis:verifier",
        "//checking:trial_inputs",
        "//checking/fuzz:random_loops",
        "//driver:compile",
        "//interp:interpreter",
        "//ir:structural",
        "//ir:test_support",
        "//ir/text:printer",
        "//runtime/numbers:compare",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//transforms:registry",
    ],
)
