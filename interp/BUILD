# The reference interpreter.

load("//third_party:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "buffer",
    srcs = ["buffer.cc"],
    hdrs = ["buffer.h"],
    deps = [
        ":independence",
        "//runtime:externs",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//runtime/system:memory_limit",
        "//third_party:absl",
    ],
)

cc_library(
    name = "datum",
    srcs = ["datum.cc"],
    hdrs = [
        "datum.h",
        "fault.h",
    ],
    deps = [
        ":buffer",
        "//ir:match",
        "//ir:module",
        "//ir:span",
        "//ir:stack",
        "//ir/text:printer",
        "//runtime:value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "blocked_sum",
    srcs = ["blocked_sum.cc"],
    hdrs = ["blocked_sum.h"],
    deps = [
        ":datum",
        "//ir/algebra:sums",
        "//runtime/numbers:arithmetic",
    ],
)

cc_library(
    name = "independence",
    srcs = ["independence.cc"],
    hdrs = ["independence.h"],
    deps = ["//ir:nodes"],
)

cc_library(
    name = "interpreter",
    srcs = [
        "accesses.cc",
        "activation.h",
        "arithmetic.cc",
        "calls.cc",
        "dynamic_types.cc",
        "expressions.cc",
        "frame.h",
        "interpreter.cc",
        "kernel_ops.cc",
        "observed.h",
        "ops.cc",
        "statements.cc",
        "watching.cc",
    ],
    hdrs = [
        "interpreter.h",
        "observer.h",
    ],
    visibility = ["//:from_interp"],
    deps = [
        ":blocked_sum",
        ":copies_in_flight",
        ":datum",
        ":independence",
        ":options",
        "//ir:arithmetic",
        "//ir:block_builder",
        "//ir:free_variables",
        "//ir:kernel_ops",
        "//ir:match",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:substitute",
        "//ir:subtype",
        "//ir:type_lattice",
        "//ir/algebra:sums",
        "//ir/text:op_kernel",
        "//ir/text:printer",
        "//ops",
        "//runtime:externs",
        "//runtime:value",
        "//runtime:value_text",
        "//runtime/numbers:arithmetic",
        "//runtime/system:memory_limit",
        "//third_party:absl",
    ],
)

cc_test(
    name = "interpreter_test",
    size = "small",
    srcs = ["interpreter_test.cc"],
    deps = [
        ":interpreter",
        "//ir:type_inference",
        "//ir/text:parser",
        "//runtime:externs",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "copies_in_flight",
    srcs = ["copies_in_flight.cc"],
    hdrs = ["copies_in_flight.h"],
    deps = [
        "//ir:span",
        "//third_party:absl",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    visibility = ["//:from_interp"],
    deps = [
        "//runtime:cancellation",
        "//runtime:value",
        "//third_party:absl",
    ],
)
