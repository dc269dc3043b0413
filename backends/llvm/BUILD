# Compiles kernels to native code with LLVM.

load("//third_party:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "cpu",
    srcs = ["cpu.cc"],
    hdrs = ["cpu.h"],
    deps = [
        "//runtime/system:processor",
        "//target",
        "//third_party:absl",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "code_generator",
    srcs = ["code_generator.cc"],
    hdrs = ["code_generator.h"],
    deps = [
        ":cpu",
        ":pair_sums",
        "//runtime:check",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "runtime_calls",
    srcs = ["runtime_calls.cc"],
    hdrs = ["runtime_calls.h"],
    deps = [
        "//runtime/machine:kernel_calls",
    ],
)

cc_library(
    name = "operators",
    srcs = ["operators.cc"],
    hdrs = ["operators.h"],
    deps = [
        ":math_functions",
        ":powers",
        "//runtime:check",
        "//runtime:dtype",
        "//runtime/numbers:operators",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "function_builder",
    srcs = ["function_builder.cc"],
    hdrs = ["function_builder.h"],
    deps = [
        "//ir:span",
        "//runtime:cancellation",
        "//runtime:tensor",
        "//third_party:absl",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "buffers",
    srcs = [
        "buffers.cc",
        "lifetimes.cc",
    ],
    hdrs = [
        "buffers.h",
        "lifetimes.h",
    ],
    deps = [
        ":function_builder",
        ":operators",
        "//runtime:dtype",
        "//runtime:tensor",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "emit_kernel",
    srcs = [
        "emit_calls.cc",
        "emit_dots.cc",
        "emit_exprs.cc",
        "emit_kernel.cc",
        "function_emitter.h",
    ],
    hdrs = ["emit_kernel.h"],
    deps = [
        ":buffers",
        ":function_builder",
        ":long_loops",
        ":operators",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:match",
        "//ir:module",
        "//ir:nodes",
        "//ir:stack",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/functors:scoped_map",
        "//runtime:externs",
        "//runtime/machine:kernel_context",
        "//target",
        "//target:instructions",
        "//third_party:absl",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "jit",
    srcs = ["jit.cc"],
    hdrs = ["jit.h"],
    visibility = ["//:from_backends"],
    deps = [
        ":cpu",
        ":machine_code",
        ":runtime_calls",
        "//runtime:status_macros",
        "//runtime/machine:program_context",
        "//runtime/system:large_stack",
        "//runtime/system:memory_limit",
        "//third_party:absl",
        "//third_party:llvm",
    ],
)

cc_test(
    name = "jit_test",
    srcs = [
        "jit_test.cc",
        "long_loops_test.cc",
        "operators_test.cc",
    ],
    deps = [
        ":jit",
        ":long_loops",
        "//analysis:verifier",
        "//ir:arithmetic",
        "//ir:type_inference",
        "//ir/text:parser",
        "//runtime:externs",
        "//runtime/numbers:arithmetic",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//transforms/lower:convert_to_cfg",
    ],
)

cc_library(
    name = "archive",
    srcs = ["archive.cc"],
    hdrs = ["archive.h"],
    visibility = ["//:from_backends"],
    deps = [
        ":code_generator",
        ":cpu",
        "//runtime:status_macros",
        "//runtime/library:parts",
        "//runtime/machine:image",
        "//third_party:absl",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "linker",
    srcs = ["linker.cc"],
    hdrs = ["linker.h"],
    visibility = ["//:from_backends"],
    deps = [
        "//runtime:status_macros",
        "//runtime/library:parts",
        "//runtime/system:file",
        "//runtime/system:large_stack",
        "//runtime/system:memory_limit",
        "//third_party:absl",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "machine_code",
    srcs = ["machine_code.cc"],
    hdrs = ["machine_code.h"],
    visibility = ["//:from_backends"],
    deps = [
        ":code_generator",
        ":cpu",
        ":emit_kernel",
        "//ir:module",
        "//runtime:status_macros",
        "//runtime/machine:image",
        "//runtime/system:large_stack",
        "//runtime/system:memory_limit",
        "//target",
        "//third_party:absl",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "math_functions",
    srcs = ["math_functions.cc"],
    hdrs = ["math_functions.h"],
    deps = [
        ":rare_lanes",
        "//runtime/numbers:operators",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "powers",
    srcs = ["powers.cc"],
    hdrs = ["powers.h"],
    deps = [
        ":rare_lanes",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "rare_lanes",
    srcs = ["rare_lanes.cc"],
    hdrs = ["rare_lanes.h"],
    deps = [
        "//third_party:absl",
        "//third_party:llvm",
    ],
)

cc_library(
    name = "long_loops",
    srcs = ["long_loops.cc"],
    hdrs = ["long_loops.h"],
    deps = [
        "//analysis:interval",
        "//ir:free_variables",
        "//ir:nodes",
        "//ir:stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "cpu_backend",
    srcs = ["cpu_backend.cc"],
    hdrs = ["cpu_backend.h"],
    visibility = ["//:from_backends"],
    deps = [
        ":jit",
        ":machine_code",
        "//backends:backend",
        "//runtime:status_macros",
    ],
)

cc_library(
    name = "pair_sums",
    srcs = ["pair_sums.cc"],
    hdrs = ["pair_sums.h"],
    deps = [
        "//target:instructions",
        "//third_party:llvm",
    ],
)
