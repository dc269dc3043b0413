load("//third_party:cc.bzl", "cc_test")

cc_test(
    name = "cases_test",
    size = "large",
    srcs = ["cases_test.cc"],
    data = glob(["exceptions*.txt"]),
    shard_count = 5,
    deps = [
        "//driver:compile",
        "//driver:onnx_case",
        "//runtime:file",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//third_party:onnx",
    ],
)

exports_files(
    ["exceptions.txt"],
    visibility = ["//tests/python:__pkg__"],
)
