# Tests that go through the whole compiler.

load("//third_party:cc.bzl", "cc_test")

filegroup(
    name = "files",
    srcs = glob(["files/**/*.weft"]),
    visibility = [":__subpackages__"],
)

cc_test(
    name = "file_test",
    size = "medium",
    srcs = ["file_test.cc"],
    data = [
        ":files",
        "//examples:kernels",
    ],
    deps = [
        "//checking:weft_case",
        "//driver:compile",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

cc_test(
    name = "executable_test",
    size = "small",
    srcs = ["executable_test.cc"],
    deps = [
        "//checking:weft_case",
        "//driver:compile",
        "//driver:load",
        "//runtime:device_tensor",
        "//runtime:externs",
        "//third_party:gtest_main",
    ],
)
