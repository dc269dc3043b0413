load("//third_party:cc.bzl", "cc_test")

cc_test(
    name = "ownership_test",
    size = "medium",
    srcs = ["ownership_test.cc"],
    data = ["//tests:files"],
    deps = [
        "//analysis:verifier",
        "//driver:pipeline",
        "//ir:structural",
        "//ir:test_support",
        "//ir/text:printer",
        "//runtime/system:file",
        "//third_party:gtest_main",
        "//transforms:pass_manager",
        "//transforms:registry",
    ],
)

cc_test(
    name = "random_programs_test",
    size = "medium",
    srcs = ["random_programs_test.cc"],
    deps = [
        "//analysis:verifier",
        "//checking:trial_inputs",
        "//checking/fuzz:random_graph",
        "//checking/fuzz:random_kernel",
        "//interp:interpreter",
        "//ir:structural",
        "//ir:test_support",
        "//ir/text:printer",
        "//runtime/numbers:compare",
        "//third_party:gtest_main",
        "//transforms:pass_manager",
        "//transforms:registry",
        "//transforms/simplify/rules:rule",
    ],
)
