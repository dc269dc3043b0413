# File tests, and the made-up inputs that the other kinds of checking share.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_checking"])

cc_library(
    name = "directives",
    srcs = ["directives.cc"],
    hdrs = ["directives.h"],
    deps = [
        "//checking/warps:counts",
        "//driver:compile",
        "//driver:target_names",
        "//driver/inputs:literal",
        "//runtime:status_macros",
        "//runtime/numbers:compare",
        "//third_party:absl",
        "//transforms:pass_manager",
    ],
)

cc_library(
    name = "onnx_case",
    srcs = ["onnx_case.cc"],
    hdrs = ["onnx_case.h"],
    deps = [
        "//driver:compile",
        "//driver:file_extension",
        "//driver:load",
        "//driver:model",
        "//frontends/onnx:import",
        "//frontends/onnx:test_data",
        "//runtime:status_macros",
        "//runtime/numbers:compare",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "trial_inputs",
    srcs = ["trial_inputs.cc"],
    hdrs = ["trial_inputs.h"],
    deps = [
        "//driver:symbol_bindings",
        "//ir:nodes",
        "//ir:walk",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime:value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "weft_case",
    srcs = ["weft_case.cc"],
    hdrs = ["weft_case.h"],
    deps = [
        ":directives",
        "//analysis:expanded_size",
        "//checking/warps:count_warps",
        "//checking/warps:report",
        "//driver:compile",
        "//driver:load",
        "//driver:target_names",
        "//driver/inputs",
        "//driver/inputs:literal_value",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime:value_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "weight_loss",
    srcs = ["weight_loss.cc"],
    hdrs = ["weight_loss.h"],
    deps = [
        "//driver:compile",
        "//driver:options",
        "//ir:module",
        "//ir:type_inference",
        "//runtime:status_macros",
        "//runtime:value",
        "//third_party:absl",
        "//transforms/graph/narrow:narrow_weights",
    ],
)
