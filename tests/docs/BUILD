load("//third_party:cc.bzl", "cc_test")

cc_test(
    name = "examples_test",
    size = "small",
    srcs = ["examples_test.cc"],
    data = [
        "examples_test.cc",
        "//docs:pages",
        "//examples:digits",
    ],
    deps = [
        "//driver:compile",
        "//driver:load",
        "//driver/inputs",
        "//frontends/onnx:bind",
        "//ir:arithmetic",
        "//ir:graph_mutator",
        "//ir:match",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:test_support",
        "//ir:type_inference",
        "//ir:visitor",
        "//ir/text:printer",
        "//ops:define",
        "//ops:formula",
        "//runtime:status_macros",
        "//runtime/system:file",
        "//third_party:gtest_main",
        "//transforms:pass_manager",
        "//transforms/hand:schedule",
    ],
)

cc_test(
    name = "commands_test",
    size = "medium",
    srcs = ["commands_test.cc"],
    data = [
        "//:README.md",
        "//docs:pages",
        "//examples:kernels",
    ],
    deps = [
        "//tests/cli:command_fixture",
        "//third_party:absl",
    ],
)
