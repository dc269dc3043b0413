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
        "//third_party:absl",
        "//third_party:gtest_main",
        "//transforms:registry",
    ],
)
