load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_driver"])

cc_library(
    name = "onnx_case",
    srcs = ["onnx_case.cc"],
    hdrs = ["onnx_case.h"],
    deps = [
        ":compile",
        ":inputs",
        ":load",
        ":results",
        "//analysis:expanded_size",
        "//frontends/onnx:import",
        "//runtime:compare",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "load",
    srcs = ["load.cc"],
    hdrs = ["load.h"],
    deps = [
        "//analysis:verifier",
        "//frontends/onnx:import",
        "//ir:module",
        "//ir/text:parser",
        "//runtime:file",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/graph:bind_symbols",
    ],
)

cc_library(
    name = "symbol_bindings",
    srcs = ["symbol_bindings.cc"],
    hdrs = ["symbol_bindings.h"],
    deps = [
        "//ir:functors",
        "//ir:nodes",
        "//ir:stack",
        "//ir/text:printer",
        "//runtime:arithmetic",
        "//runtime:value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "literal",
    srcs = ["literal.cc"],
    hdrs = ["literal.h"],
    deps = [
        "//ir:span",
        "//runtime:dtype",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "literal_value",
    srcs = ["literal_value.cc"],
    hdrs = ["literal_value.h"],
    deps = [
        ":literal",
        ":symbol_bindings",
        "//ir:nodes",
        "//runtime:compare",
        "//runtime:status_macros",
        "//runtime:value",
        "//runtime:value_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "target_names",
    hdrs = ["target_names.h"],
    deps = [
        ":compile",
    ],
)

cc_library(
    name = "directives",
    srcs = ["directives.cc"],
    hdrs = ["directives.h"],
    deps = [
        ":compile",
        ":literal",
        ":target_names",
        "//runtime:compare",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass_manager",
        "//transforms:registry",
    ],
)

cc_library(
    name = "weft_case",
    srcs = ["weft_case.cc"],
    hdrs = ["weft_case.h"],
    deps = [
        ":compile",
        ":directives",
        ":literal_value",
        ":load",
        ":target_names",
        "//analysis:expanded_size",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime:value_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    deps = [
        ":literal_value",
        ":load",
        "//frontends/onnx:tensor_proto",
        "//ir:functors",
        "//ir:nodes",
        "//ir/text:printer",
        "//runtime:file",
        "//runtime:npy",
        "//runtime:status_macros",
        "//runtime:value",
        "//runtime:value_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "results",
    srcs = ["results.cc"],
    hdrs = ["results.h"],
    deps = [
        ":load",
        "//ir:module",
        "//runtime:arithmetic",
        "//runtime:file",
        "//runtime:npy",
        "//runtime:status_macros",
        "//runtime:value",
        "//runtime:value_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "compile",
    srcs = ["compile.cc"],
    hdrs = ["compile.h"],
    deps = [
        ":opencl_target",
        ":options",
        ":pipeline",
        "//backends/host:compile_host",
        "//backends/llvm:jit",
        "//interp:interpreter",
        "//interp:options",
        "//ir:module",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime:value",
        "//runtime/opencl:launcher",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms:pass_manager",
        "//transforms:registry",
        "//transforms/graph:dead_code",
    ],
)

cc_library(
    name = "trial_inputs",
    srcs = ["trial_inputs.cc"],
    hdrs = ["trial_inputs.h"],
    deps = [
        ":symbol_bindings",
        "//ir:nodes",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime:value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "pipeline",
    srcs = ["pipeline.cc"],
    hdrs = ["pipeline.h"],
    deps = [
        "//third_party:absl",
    ],
)

cc_library(
    name = "opencl_target",
    srcs = ["opencl_target.cc"],
    hdrs = ["opencl_target.h"],
    deps = [
        ":options",
        "//backends/host:compile_host",
        "//backends/opencl:emit",
        "//ir:nodes",
        "//runtime:status_macros",
        "//runtime:value",
        "//runtime/opencl:launcher",
        "//third_party:absl",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    deps = [
        ":pipeline",
        "//interp:options",
        "//transforms:pass_manager",
    ],
)
