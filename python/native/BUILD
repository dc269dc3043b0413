# The C++ half of the Python package.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//python:__pkg__"])

exports_files(["exports.lds"])

cc_library(
    name = "native",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//analysis:expanded_size",
        "//analysis:uses",
        "//analysis:verifier",
        "//checking/validation:validate",
        "//driver:compile",
        "//driver:load",
        "//driver:model",
        "//driver:model_format",
        "//driver:symbol_bindings",
        "//driver:target_names",
        "//driver/cache:digest",
        "//driver/inputs",
        "//driver/inputs:input_remedy",
        "//frontends/onnx:import",
        "//ir:block_builder",
        "//ir:functors",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:stack",
        "//ir:subtype",
        "//ir:type_inference",
        "//ir/text:parser",
        "//ir/text:printer",
        "//ir/text:spelling",
        "//runtime:cancellation",
        "//runtime:check",
        "//runtime:dlpack",
        "//runtime:tensor",
        "//runtime:value_text",
        "//runtime/system:large_stack",
        "//runtime/system:memory_limit",
        "//runtime/system:thread",
        "//runtime/system:thread_pool",
        "//third_party:absl",
        "//third_party:pybind11",
        "//tools:version",
        "//tools:weft_main",
        "//transforms:registry",
        "//transforms/rewrite:graph_pattern",
        "//transforms/rewrite:greedy",
    ],
    alwayslink = True,
)
