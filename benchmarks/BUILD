load("//third_party:cc.bzl", "cc_binary", "cc_library")

cc_binary(
    name = "interpreter_benchmark",
    srcs = ["interpreter_benchmark.cc"],
    deps = [
        "//analysis:verifier",
        "//interp:interpreter",
        "//ir/text:parser",
        "//runtime:check",
        "//third_party:benchmark",
    ],
)

cc_library(
    name = "ir_programs",
    srcs = ["ir_programs.cc"],
    hdrs = ["ir_programs.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//driver:compile",
        "//driver:load",
        "//ir:functors",
        "//ir:module",
        "//ir:nodes",
        "//ir:type_inference",
        "//transforms:registry",
    ],
)

cc_binary(
    name = "ir_benchmark",
    srcs = ["ir_benchmark.cc"],
    deps = [
        ":ir_programs",
        "//ir:block_builder",
        "//ir:functors",
        "//ir:node_pool",
        "//ir:nodes",
        "//ir:op",
        "//ir/text:parser",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:benchmark",
    ],
)

alias(
    name = "dashboard",
    actual = "//benchmarks/dashboard",
)
