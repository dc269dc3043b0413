# End-to-end tests of the `weft` command.

load("//third_party:cc.bzl", "cc_test")

cc_test(
    name = "cli_test",
    size = "medium",
    srcs = [
        "bad_input_test.cc",
        "command_fixture.cc",
        "command_fixture.h",
        "commands_test.cc",
        "debugging_test.cc",
        "file_forms_test.cc",
    ],
    data = [
        "//:weft",
        "//examples:digits",
    ],
    deps = [
        "//runtime:file",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//third_party:json",
        "//third_party:onnx",
    ],
)
