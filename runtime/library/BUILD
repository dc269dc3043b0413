# Compiled libraries: their C API, the runtime that goes into them, and loading one.

load("//third_party:cc.bzl", "cc_library")
load(":standalone.bzl", "embedded_files", "standalone_runtime", "system_archive")

package(default_visibility = ["//:from_runtime"])

SOURCES = [
    "//runtime:standalone_sources",
    "//runtime/machine:standalone_sources",
    "//runtime/numbers:standalone_sources",
    "//runtime/system:standalone_sources",
    "abseil_subset.h",
    "embedded.h",
    "throwing_check.cc",
    "weft_api.cc",
    "weft_api.h",
]

standalone_runtime(
    name = "x86_64",
    srcs = SOURCES + ["link_cpu.cc"],
)

standalone_runtime(
    name = "aarch64",
    srcs = SOURCES + ["link_cpu.cc"],
    architecture = "aarch64",
)

standalone_runtime(
    name = "opencl",
    srcs = SOURCES + [
        "link_opencl.cc",
        "//runtime/opencl:standalone_sources",
    ],
)

standalone_runtime(
    name = "under_tsan",
    testonly = True,
    srcs = SOURCES + ["link_cpu.cc"],
    copts = [
        "-O0",
        "-fsanitize=thread",
    ],
    visibility = ["//tests/library:__pkg__"],
)

system_archive(
    name = "x86_64_system",
    architecture = "x86_64",
    runtimes = [
        ":opencl",
        ":x86_64",
    ],
)

system_archive(
    name = "aarch64_system",
    architecture = "aarch64",
    runtimes = [":aarch64"],
)

embedded_files(
    name = "parts_data",
    files = {
        "weft_aarch64": ":aarch64",
        "weft_aarch64_system": ":aarch64_system",
        "weft_header": "weft_api.h",
        "weft_opencl": ":opencl",
        "weft_x86_64": ":x86_64",
        "weft_x86_64_system": ":x86_64_system",
    },
)

cc_library(
    name = "parts",
    srcs = [
        "parts.cc",
        "parts_data.pic.o",
    ],
    hdrs = ["parts.h"],
)

cc_library(
    name = "weft_api",
    hdrs = ["weft_api.h"],
    deps = [
        "//third_party:dlpack",
    ],
)

# Nothing links this. It shows that the files also build against the real Abseil, and lints them.
cc_library(
    name = "standalone_files",
    srcs = [
        "embedded.h",
        "link_cpu.cc",
        "link_opencl.cc",
        "throwing_check.cc",
        "weft_api.cc",
    ],
    linkstatic = True,
    visibility = ["//visibility:private"],
    deps = [
        ":weft_api",
        "//runtime:check",
        "//runtime:device_storage",
        "//runtime:device_tensor",
        "//runtime:dlpack",
        "//runtime:status_macros",
        "//runtime/machine:gather_weights",
        "//runtime/machine:image",
        "//runtime/machine:kernel_context",
        "//runtime/opencl:build",
        "//runtime/opencl:built_code",
        "//runtime/opencl:launcher",
        "//runtime/system:memory_limit",
        "//runtime/system:pages",
        "//runtime/system:thread_pool",
        "//third_party:absl",
    ],
)

cc_library(
    name = "open_library",
    srcs = ["open_library.cc"],
    hdrs = ["open_library.h"],
    deps = [
        ":parts",
        ":shared_object",
        ":weft_api",
        "//runtime:device_storage",
        "//runtime:dlpack",
        "//runtime:model",
        "//runtime:status_macros",
        "//runtime:tensor_forms",
        "//runtime/opencl:api",
        "//third_party:absl",
    ],
)

cc_library(
    name = "shared_object",
    srcs = ["shared_object.cc"],
    hdrs = ["shared_object.h"],
    linkopts = ["-ldl"],
    deps = [
        "//runtime:status_macros",
        "//runtime/system:file",
        "//runtime/system:memory_limit",
        "//runtime/system:processor",
        "//third_party:absl",
    ],
)
