load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_driver"])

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
        "//ir:walk",
        "//ir/text:parser",
        "//runtime:state",
        "//runtime:status_macros",
        "//runtime/system:file",
        "//third_party:absl",
        "//transforms/graph:bind_symbols",
        "//transforms/graph:keep_state",
        "//transforms/graph:last_row",
    ],
)

cc_library(
    name = "symbol_bindings",
    srcs = ["symbol_bindings.cc"],
    hdrs = ["symbol_bindings.h"],
    deps = [
        "//ir:free_variables",
        "//ir:match",
        "//ir:nodes",
        "//ir:stack",
        "//ir/text:printer",
        "//runtime:value",
        "//runtime/numbers:arithmetic",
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
    name = "results",
    srcs = ["results.cc"],
    hdrs = ["results.h"],
    deps = [
        ":load",
        "//ir:module",
        "//runtime:interface",
        "//runtime:npy",
        "//runtime:status_macros",
        "//runtime:strings",
        "//runtime:tensor_forms",
        "//runtime:value",
        "//runtime:value_text",
        "//runtime/numbers:arithmetic",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "chosen_passes",
    srcs = ["chosen_passes.cc"],
    hdrs = ["chosen_passes.h"],
    deps = [
        ":options",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:registry",
    ],
)

cc_library(
    name = "undone_work",
    srcs = ["undone_work.cc"],
    hdrs = ["undone_work.h"],
    deps = [
        "//ir:module",
        "//ir:op",
        "//ir:visitor",
        "//ir:walk",
        "//third_party:absl",
        "//transforms/graph:dead_code",
        "//transforms/schedule:attributes",
    ],
)

cc_library(
    name = "compile",
    srcs = ["compile.cc"],
    hdrs = ["compile.h"],
    deps = [
        ":backends",
        ":chosen_passes",
        ":interface",
        ":options",
        ":pipeline",
        ":undone_work",
        "//analysis:expanded_size",
        "//analysis:verifier",
        "//backends/host:compile_host",
        "//backends/host:program_compiler",
        "//backends/llvm:jit",
        "//interp:interpreter",
        "//interp:options",
        "//ir:module",
        "//ir:structural",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime:value",
        "//runtime/machine:context_pool",
        "//runtime/machine:gather_weights",
        "//runtime/machine:image",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms:pass_manager",
        "//transforms:registry",
        "//transforms/graph:dead_code",
        "//transforms/graph/narrow:narrow_weights",
        "//transforms/graph/narrow:widen_floats",
    ],
)

cc_library(
    name = "pipeline",
    srcs = ["pipeline.cc"],
    hdrs = ["pipeline.h"],
    deps = [
        "//backends:stage",
        "//target:group_limits",
        "//third_party:absl",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    deps = [
        ":pipeline",
        "//backends/opencl:options",
        "//interp:options",
        "//transforms:pass_manager",
        "//transforms/graph/narrow:weight_format",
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
    name = "interface",
    srcs = ["interface.cc"],
    hdrs = ["interface.h"],
    deps = [
        ":results",
        "//backends/host:result_places",
        "//frontends/onnx/file:value_type",
        "//ir:entry_attributes",
        "//ir:nodes",
        "//ir:stack",
        "//ir:type_inference",
        "//ir/text:parser",
        "//ir/text:printer",
        "//runtime:interface",
        "//runtime:state",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/graph:keep_state",
    ],
)

cc_library(
    name = "kernel_origins",
    srcs = ["kernel_origins.cc"],
    hdrs = ["kernel_origins.h"],
    deps = [
        ":symbol_bindings",
        "//analysis:statistics",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:op",
        "//ir:substitute",
        "//ir:walk",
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
        "//ir:walk",
        "//runtime:state",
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
        ":backends",
        ":compile",
        ":file_extension",
        ":interface",
        ":load",
        ":model_format",
        ":options",
        "//analysis:expanded_size",
        "//analysis:verifier",
        "//driver/cache",
        "//driver/cache:digest",
        "//driver/cache:sealed_image",
        "//driver/variants",
        "//frontends/onnx:bind",
        "//interp:interpreter",
        "//ir:module",
        "//ir:walk",
        "//ops:usage",
        "//runtime:cancellation",
        "//runtime:device_storage",
        "//runtime:model",
        "//runtime:seeds",
        "//runtime:state",
        "//runtime:status_macros",
        "//runtime/library:open_library",
        "//third_party:absl",
        "//transforms:registry",
    ],
)

cc_library(
    name = "file_extension",
    srcs = ["file_extension.cc"],
    hdrs = ["file_extension.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "backends",
    srcs = ["backends.cc"],
    hdrs = ["backends.h"],
    deps = [
        ":options",
        "//backends:backend",
        "//backends/llvm:cpu_backend",
        "//backends/llvm:machine_code",
        "//backends/opencl:descriptions",
        "//backends/opencl:opencl_backend",
    ],
)

cc_library(
    name = "kernel_op",
    srcs = ["kernel_op.cc"],
    hdrs = ["kernel_op.h"],
    deps = [
        "//analysis:verifier",
        "//ir:arithmetic",
        "//ir:free_variables",
        "//ir:module",
        "//ir:op",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/text:parser",
        "//ir/text:printer",
        "//ops:type_rules",
        "//runtime:check",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass_manager",
        "//transforms:registry",
    ],
)
