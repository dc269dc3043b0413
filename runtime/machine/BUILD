# The register machine that runs a `func`, and what its kernels call.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_runtime"])

cc_library(
    name = "accelerator",
    hdrs = ["accelerator.h"],
    deps = [
        ":kernel_context",
        "//runtime:value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "context_pool",
    srcs = ["context_pool.cc"],
    hdrs = ["context_pool.h"],
    deps = [
        "//runtime:device_storage",
        "//runtime:value",
    ],
)

cc_library(
    name = "gather_weights",
    srcs = ["gather_weights.cc"],
    hdrs = ["gather_weights.h"],
    deps = [
        ":image",
    ],
)

cc_library(
    name = "image",
    srcs = ["image.cc"],
    hdrs = ["image.h"],
    deps = [
        ":program",
        ":program_context",
        "//runtime:check",
        "//runtime:interface",
        "//runtime:model",
        "//runtime:seeds",
        "//runtime:state",
        "//runtime/opencl:device_code",
        "//runtime/system:processor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "kernel_calls",
    srcs = ["kernel_calls.cc"],
    hdrs = ["kernel_calls.h"],
    deps = [
        ":kernel_context",
        "//runtime:externs",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//runtime/system:large_stack",
        "//runtime/system:memory_limit",
        "//third_party:absl",
    ],
)

cc_library(
    name = "kernel_context",
    srcs = ["kernel_context.cc"],
    hdrs = ["kernel_context.h"],
    deps = [
        ":scratch",
        "//runtime:cancellation",
        "//runtime:rehearsal",
        "//runtime/system:thread_pool",
        "//third_party:absl",
    ],
)

cc_library(
    name = "object_pool",
    srcs = ["object_pool.cc"],
    hdrs = ["object_pool.h"],
    visibility = ["//runtime:__pkg__"],
    deps = ["//runtime:value"],
)

cc_library(
    name = "program",
    hdrs = ["program.h"],
    deps = [
        "//runtime:dtype",
        "//runtime:externs",
        "//runtime:scalar",
        "//runtime:value",
    ],
)

cc_library(
    name = "program_accelerated",
    srcs = ["program_accelerated.cc"],
    hdrs = ["program_accelerated.h"],
    deps = [
        ":accelerator",
        ":program",
        ":program_objects",
        "//runtime:context",
        "//runtime:device_storage",
        "//runtime:status_macros",
    ],
)

cc_library(
    name = "program_context",
    srcs = ["program_context.cc"],
    hdrs = ["program_context.h"],
    deps = [
        ":accelerator",
        ":kernel_context",
        ":program",
        ":program_accelerated",
        ":program_objects",
        "//runtime:cancellation",
        "//runtime:context",
        "//runtime:device_storage",
        "//runtime:status_macros",
        "//runtime/numbers:arithmetic",
        "//runtime/system:large_stack",
        "//runtime/system:thread_pool",
        "//third_party:absl",
    ],
)

cc_library(
    name = "program_objects",
    srcs = ["program_objects.cc"],
    hdrs = ["program_objects.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":object_pool",
        ":program",
        ":tensor_recycler",
        "//runtime:check",
        "//runtime:status_macros",
        "//runtime:value",
        "//runtime:value_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scratch",
    srcs = ["scratch.cc"],
    hdrs = ["scratch.h"],
    deps = [
        "//runtime:tensor",
        "//runtime/system:pages",
    ],
)

cc_library(
    name = "tensor_recycler",
    srcs = ["tensor_recycler.cc"],
    hdrs = ["tensor_recycler.h"],
    deps = [
        "//runtime:status_macros",
        "//runtime:tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "tensor_recycler_test",
    size = "small",
    srcs = ["tensor_recycler_test.cc"],
    deps = [
        ":tensor_recycler",
        "//third_party:gtest_main",
    ],
)

# What a compiled library holds. See runtime/library/BUILD.
filegroup(
    name = "standalone_sources",
    srcs = glob(["*.h"]) + [
        "gather_weights.cc",
        "image.cc",
        "kernel_calls.cc",
        "kernel_context.cc",
        "object_pool.cc",
        "program_accelerated.cc",
        "program_context.cc",
        "program_objects.cc",
        "scratch.cc",
        "tensor_recycler.cc",
        "//runtime/opencl:device_code.h",
    ],
    visibility = ["//runtime/library:__pkg__"],
)
