# The `weft` command.

load("//:version.bzl", "VERSION")
load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "invocation",
    hdrs = ["invocation.h"],
    deps = [
        "//driver:compile",
        "//driver:load",
        "//driver/inputs",
        "//runtime/numbers:compare",
    ],
)

cc_library(
    name = "arguments",
    srcs = ["arguments.cc"],
    hdrs = ["arguments.h"],
    deps = [
        ":invocation",
        ":version",
        "//checking/warps:count_warps",
        "//driver:file_extension",
        "//driver:model",
        "//driver:target_names",
        "//runtime:c_function",
        "//runtime/opencl:devices",
        "//runtime/system:thread_pool",
        "//third_party:absl",
        "//third_party:cli11",
        "//transforms:registry",
    ],
)

genrule(
    name = "version_header",
    outs = ["version.h"],
    cmd = "echo '#define WEFT_VERSION \"%s\"' >$@" % VERSION,
)

cc_library(
    name = "version",
    hdrs = ["version.h"],
    visibility = ["//:from_tools"],
)

cc_library(
    name = "console",
    srcs = ["console.cc"],
    hdrs = ["console.h"],
    linkopts = ["-pthread"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "commands",
    srcs = [
        "check_command.cc",
        "fuzz_command.cc",
        "ir_commands.cc",
        "reduce_command.cc",
        "run_commands.cc",
    ],
    hdrs = ["commands.h"],
    deps = [
        ":console",
        ":invocation",
        ":profile",
        ":scaling",
        ":test_command",
        ":validating",
        "//analysis:expanded_size",
        "//analysis:verifier",
        "//checking:onnx_case",
        "//checking:weft_case",
        "//checking/fuzz:fuzzer",
        "//checking/reduce",
        "//checking/warps:count_warps",
        "//checking/warps:report",
        "//driver:backends",
        "//driver:file_extension",
        "//driver:interface",
        "//driver:kernel_origins",
        "//driver:library",
        "//driver:load",
        "//driver:model",
        "//driver:model_format",
        "//driver:results",
        "//driver:target_names",
        "//driver/inputs",
        "//driver/variants:call_shapes",
        "//frontends/onnx:import",
        "//frontends/onnx/export",
        "//ir:op",
        "//ir/text:dot",
        "//ir/text:printer",
        "//ops",
        "//runtime:status_macros",
        "//runtime/machine:image",
        "//runtime/system:file",
        "//third_party:absl",
        "//transforms:registry",
    ],
)

cc_library(
    name = "devices_command",
    srcs = ["devices_command.cc"],
    hdrs = ["devices_command.h"],
    deps = [
        ":console",
        "//backends/opencl:descriptions",
        "//runtime:status_macros",
        "//runtime/opencl:devices",
        "//third_party:absl",
    ],
)

cc_library(
    name = "weft_main",
    srcs = ["weft_main.cc"],
    hdrs = ["weft_main.h"],
    visibility = ["//:from_tools"],
    deps = [
        ":arguments",
        ":commands",
        ":devices_command",
        "//ir:stack",
        "//runtime/system:memory_limit",
        "//third_party:absl",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    visibility = ["//:__pkg__"],
    deps = [":weft_main"],
)

cc_library(
    name = "validating",
    srcs = ["validating.cc"],
    hdrs = ["validating.h"],
    deps = [
        ":console",
        ":invocation",
        "//checking:trial_inputs",
        "//checking:weight_loss",
        "//checking/validation:validate",
        "//driver:interface",
        "//driver:load",
        "//runtime:status_macros",
        "//runtime/system:file",
        "//third_party:absl",
        "//transforms:registry",
    ],
)

cc_library(
    name = "test_command",
    srcs = ["test_command.cc"],
    hdrs = ["test_command.h"],
    deps = [
        "//runtime:status_macros",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scaling",
    srcs = ["scaling.cc"],
    hdrs = ["scaling.h"],
    deps = [
        "//runtime:context",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "profile",
    srcs = ["profile.cc"],
    hdrs = ["profile.h"],
    deps = [
        ":scaling",
        "//driver:kernel_origins",
        "//runtime:context",
        "//runtime:status_macros",
        "//runtime/machine:program",
        "//third_party:absl",
        "//third_party:json",
    ],
)
