load("//third_party:cc.bzl", "cc_test")

cc_test(
    name = "schedule_test",
    size = "medium",
    srcs = ["schedule_test.cc"],
    deps = [
        "//driver:compile",
        "//interp:interpreter",
        "//ir:test_support",
        "//ir/text:printer",
        "//runtime/numbers:compare",
        "//target",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//transforms:registry",
    ],
)

cc_test(
    name = "instructions_test",
    size = "small",
    srcs = ["instructions_test.cc"],
    deps = [
        "//driver:compile",
        "//interp:interpreter",
        "//ir:test_support",
        "//runtime/numbers:compare",
        "//target:instructions",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//transforms:registry",
    ],
)

cc_test(
    name = "attention_test",
    size = "small",
    srcs = ["attention_test.cc"],
    deps = [
        "//driver:compile",
        "//ir:test_support",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
