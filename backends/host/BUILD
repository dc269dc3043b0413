# Compiles funcs to host programs, which the runtime's register machine runs.

load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "routine_builder",
    srcs = ["routine_builder.cc"],
    hdrs = ["routine_builder.h"],
    deps = [
        "//ir:span",
        "//ir/nodes",
        "//runtime:check",
        "//runtime/machine:program",
        "//runtime/numbers:arithmetic",
        "//runtime/numbers:operators",
        "//third_party:absl",
    ],
)

cc_library(
    name = "emitter",
    srcs = ["operand.cc"],
    hdrs = [
        "emitter.h",
        "operand.h",
    ],
    deps = [
        ":routine_builder",
        "//ir:nodes",
        "//ir:stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "type_checks",
    srcs = ["type_checks.cc"],
    hdrs = ["type_checks.h"],
    deps = [
        ":emitter",
        "//ir:free_variables",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:substitute",
        "//ir:subtype",
        "//ir:type_lattice",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//third_party:absl",
    ],
)

cc_library(
    name = "intrinsics",
    srcs = ["intrinsics.cc"],
    hdrs = ["intrinsics.h"],
    deps = [
        ":emitter",
        "//ir:op",
        "//third_party:absl",
    ],
)

cc_library(
    name = "calls",
    srcs = ["calls.cc"],
    hdrs = ["calls.h"],
    deps = [
        ":emitter",
        ":intrinsics",
        ":type_checks",
        "//ir:stack",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "program_compiler",
    srcs = ["program_compiler.cc"],
    hdrs = ["program_compiler.h"],
    visibility = ["//:from_backends"],
    deps = [
        ":calls",
        ":emitter",
        ":intrinsics",
        ":result_places",
        ":type_checks",
        "//ir:free_variables",
        "//ir:match",
        "//ir:module",
        "//ir:op",
        "//ir:stack",
        "//ir:subtype",
        "//ir:walk",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime/machine:program",
        "//third_party:absl",
    ],
)

cc_library(
    name = "compile_host",
    srcs = ["compile_host.cc"],
    hdrs = ["compile_host.h"],
    visibility = ["//:from_backends"],
    deps = [
        ":program_compiler",
        "//ir:module",
        "//runtime:status_macros",
        "//runtime:value",
        "//runtime/machine:context_pool",
        "//runtime/machine:kernel_context",
        "//runtime/machine:program_context",
        "//third_party:absl",
    ],
)

cc_library(
    name = "result_places",
    srcs = ["result_places.cc"],
    hdrs = ["result_places.h"],
    visibility = ["//:from_backends"],
    deps = [
        "//ir:nodes",
        "//ir:stack",
        "//runtime/machine:program",
        "//third_party:absl",
    ],
)
