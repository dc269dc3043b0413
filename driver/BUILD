load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_driver"])

cc_library(
    name = "onnx_case",
    srcs = ["onnx_case.cc"],
    hdrs = ["onnx_case.h"],
    deps = [
        ":compile",
        ":file_extension",
        ":inputs",
        ":load",
        ":results",
        "//analysis:expanded_size",
        "//frontends/onnx:import",
        "//runtime:status_macros",
        "//runtime:tensor_forms",
        "//runtime/numbers:compare",
        "//third_party:absl",
    ],
)

cc_library(
    name = "model_format",
    srcs = ["model_format.cc"],
    hdrs = ["model_format.h"],
    deps = [
        ":file_extension",
        "//third_party:absl",
    ],
)

cc_library(
    name = "load",
    srcs = ["load.cc"],
    hdrs = ["load.h"],
    deps = [
        ":file_extension",
        ":model_format",
        "//analysis:verifier",
        "//frontends/onnx:import",
        "//ir:module",
        "//ir/text:parser",
        "//runtime:status_macros",
        "//runtime/system:file",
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
        "//runtime:value",
        "//runtime/numbers:arithmetic",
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
        "//runtime:status_macros",
        "//runtime:value",
        "//runtime:value_text",
        "//runtime/numbers:compare",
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
        "//runtime:status_macros",
        "//runtime/numbers:compare",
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
    name = "npz",
    srcs = ["npz.cc"],
    hdrs = ["npz.h"],
    deps = [
        "//runtime:npy",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:minizip",
    ],
)

cc_library(
    name = "input_remedy",
    srcs = ["input_remedy.cc"],
    hdrs = ["input_remedy.h"],
    deps = [
        "//runtime:interface",
        "//runtime:tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    deps = [
        ":file_extension",
        ":input_remedy",
        ":interface",
        ":literal_value",
        ":load",
        ":npz",
        "//frontends/onnx:tensor_proto",
        "//ir:functors",
        "//ir:nodes",
        "//ir/text:printer",
        "//runtime:npy",
        "//runtime:status_macros",
        "//runtime:tensor_forms",
        "//runtime:value",
        "//runtime:value_text",
        "//runtime/system:file",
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
        "//runtime:npy",
        "//runtime:status_macros",
        "//runtime:tensor_forms",
        "//runtime:value",
        "//runtime:value_text",
        "//runtime/numbers:arithmetic",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "compile",
    srcs = ["compile.cc"],
    hdrs = ["compile.h"],
    deps = [
        ":interface",
        ":opencl_target",
        ":options",
        ":pipeline",
        "//backends/host:compile_host",
        "//backends/host:program_compiler",
        "//backends/llvm:jit",
        "//interp:interpreter",
        "//interp:options",
        "//ir:module",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime:value",
        "//runtime/machine:context_pool",
        "//runtime/machine:gather_weights",
        "//runtime/machine:image",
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
        "//backends/opencl:emit",
        "//ir:nodes",
        "//runtime:status_macros",
        "//runtime/machine:program_context",
        "//runtime/opencl:build",
        "//runtime/opencl:device_code",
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

cc_library(
    name = "c_header",
    srcs = ["c_header.cc"],
    hdrs = ["c_header.h"],
    deps = [
        "//runtime:interface",
        "//runtime/library:parts",
        "//third_party:absl",
    ],
)

cc_library(
    name = "cache",
    srcs = ["cache.cc"],
    hdrs = ["cache.h"],
    deps = [
        ":digest",
        ":sealed_image",
        "//runtime:status_macros",
        "//runtime/machine:image",
        "//runtime/system:cache_folder",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "digest",
    srcs = ["digest.cc"],
    hdrs = ["digest.h"],
    linkopts = ["-Wl,--build-id"],
    deps = [
        "//runtime:status_macros",
        "//runtime:tensor",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:xxhash",
    ],
)

cc_library(
    name = "interface",
    srcs = ["interface.cc"],
    hdrs = ["interface.h"],
    deps = [
        ":results",
        "//backends/host:result_places",
        "//ir:nodes",
        "//ir:stack",
        "//ir:type_inference",
        "//ir/text:parser",
        "//ir/text:printer",
        "//runtime:interface",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "kernel_origins",
    srcs = ["kernel_origins.cc"],
    hdrs = ["kernel_origins.h"],
    deps = [
        ":symbol_bindings",
        "//analysis:statistics",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//runtime:value",
        "//third_party:absl",
        "//transforms/graph:outline",
    ],
)

cc_library(
    name = "library",
    srcs = ["library.cc"],
    hdrs = ["library.h"],
    deps = [
        ":c_header",
        ":compile",
        ":file_extension",
        ":interface",
        ":model",
        ":options",
        "//analysis:expanded_size",
        "//backends/llvm:archive",
        "//backends/llvm:linker",
        "//ir:module",
        "//ir:nodes",
        "//runtime:status_macros",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    deps = [
        ":cache",
        ":compile",
        ":digest",
        ":file_extension",
        ":interface",
        ":load",
        ":model_format",
        ":opencl_target",
        ":options",
        ":sealed_image",
        "//analysis:expanded_size",
        "//analysis:verifier",
        "//backends/llvm:machine_code",
        "//frontends/onnx:import",
        "//interp:interpreter",
        "//ir:module",
        "//runtime:cancellation",
        "//runtime:model",
        "//runtime:status_macros",
        "//runtime/library:open_library",
        "//third_party:absl",
    ],
)

cc_library(
    name = "sealed_image",
    srcs = ["sealed_image.cc"],
    hdrs = ["sealed_image.h"],
    deps = [
        ":digest",
        "//runtime:status_macros",
        "//runtime/machine:image",
        "//third_party:absl",
    ],
)

cc_library(
    name = "file_extension",
    srcs = ["file_extension.cc"],
    hdrs = ["file_extension.h"],
    deps = ["//third_party:absl"],
)
