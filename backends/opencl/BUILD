load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_backends"])

cc_library(
    name = "source",
    srcs = ["source.cc"],
    hdrs = ["source.h"],
    deps = [
        "//ir:span",
        "//runtime:dtype",
        "//runtime/opencl:devices",
        "//third_party:absl",
    ],
)

cc_library(
    name = "operators",
    srcs = ["operators.cc"],
    hdrs = ["operators.h"],
    deps = [
        ":source",
        "//runtime:scalar",
        "//runtime/numbers:operators",
        "//third_party:absl",
    ],
)

cc_library(
    name = "stages",
    srcs = ["stages.cc"],
    hdrs = ["stages.h"],
    deps = [
        "//ir:module",
        "//ir:nodes",
        "//ir:stack",
        "//runtime/opencl:device_code",
        "//runtime/opencl:devices",
        "//transforms/loop:loop_nest",
        "//transforms/loop:unroll",
        "//transforms/schedule:grid",
    ],
)

cc_library(
    name = "function_writer",
    srcs = [
        "write_buffers.cc",
        "write_exprs.cc",
        "write_functions.cc",
        "write_stmts.cc",
    ],
    hdrs = ["function_writer.h"],
    deps = [
        ":operators",
        ":source",
        ":stages",
        "//analysis:facts",
        "//ir:kernel_ops",
        "//ir:module",
        "//ir:nodes",
        "//ir:stack",
        "//ir:sums",
        "//third_party:absl",
        "//transforms/schedule:grid",
    ],
)

cc_library(
    name = "emit",
    srcs = ["emit.cc"],
    hdrs = ["emit.h"],
    deps = [
        ":function_writer",
        ":source",
        ":stages",
        "//ir:module",
        "//runtime/opencl:device_code",
        "//runtime/opencl:devices",
        "//third_party:absl",
    ],
)
