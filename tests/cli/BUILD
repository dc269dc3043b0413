# End-to-end tests of the `weft` command.

load("//third_party:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "command_fixture",
    testonly = True,
    srcs = ["command_fixture.cc"],
    hdrs = ["command_fixture.h"],
    data = [
        "//:weft",
        "//examples:digits",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//third_party:onnx",
    ],
)

cc_test(
    name = "cli_test",
    size = "medium",
    srcs = [
        "bad_input_test.cc",
        "commands_test.cc",
        "debugging_test.cc",
        "file_forms_test.cc",
        "limits_test.cc",
        "pictures_test.cc",
    ],
    data = ["//docs:pages"],
    deps = [
        ":command_fixture",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//third_party:json",
        "//third_party:onnx",
    ],
)
