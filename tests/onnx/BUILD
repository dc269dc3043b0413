load("//third_party:cc.bzl", "cc_test")

cc_test(
    name = "cases_test",
    size = "medium",
    srcs = ["cases_test.cc"],
    deps = [
        "//driver:compile",
        "//driver:onnx_case",
        "//frontends/onnx:import",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//third_party:onnx",
    ],
)
