load("//third_party:cc.bzl", "cc_test")

cc_test(
    name = "ownership_test",
    size = "medium",
    srcs = ["ownership_test.cc"],
    data = ["//tests:files"],
    deps = [
        "//analysis:verifier",
        "//driver:compile",
        "//ir:nodes",
        "//ir:test_support",
        "//ir/text:printer",
        "//runtime:file",
        "//third_party:gtest_main",
        "//transforms:registry",
    ],
)
