load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_runtime"])

cc_library(
    name = "api",
    srcs = ["api.cc"],
    hdrs = ["api.h"],
    linkopts = ["-ldl"],
    deps = [
        "//third_party:absl",
        "//third_party:opencl",
    ],
)

cc_library(
    name = "devices",
    srcs = ["devices.cc"],
    hdrs = ["devices.h"],
    deps = [
        ":api",
        "//runtime:status_macros",
        "//runtime/system:large_stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "device_code",
    hdrs = ["device_code.h"],
    deps = [
        "//runtime:dtype",
        "//runtime/numbers:operators",
    ],
)

cc_library(
    name = "build",
    srcs = ["build.cc"],
    hdrs = ["build.h"],
    deps = [
        ":api",
        ":devices",
        "//runtime:status_macros",
        "//runtime/system:cache_folder",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "built_code",
    srcs = ["built_code.cc"],
    hdrs = ["built_code.h"],
    deps = [
        ":api",
        ":build",
        ":device_code",
        ":devices",
        "//runtime:status_macros",
        "//runtime/system:large_stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "memory",
    srcs = ["memory.cc"],
    hdrs = ["memory.h"],
    deps = [
        ":api",
        ":build",
        ":devices",
        "//runtime:device_storage",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "terms",
    srcs = ["terms.cc"],
    hdrs = ["terms.h"],
    deps = [
        ":device_code",
        "//runtime/machine:kernel_context",
        "//runtime/numbers:arithmetic",
        "//third_party:absl",
    ],
)

cc_library(
    name = "loaded_code",
    srcs = ["loaded_code.cc"],
    hdrs = ["loaded_code.h"],
    deps = [
        ":bound_kernel",
        ":built_code",
        ":devices",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "bound_kernel",
    srcs = ["bound_kernel.cc"],
    hdrs = ["bound_kernel.h"],
    deps = [
        ":api",
        ":device_code",
        ":devices",
        ":memory",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dispatcher",
    srcs = ["dispatcher.cc"],
    hdrs = ["dispatcher.h"],
    deps = [
        ":api",
        ":bound_kernel",
        ":loaded_code",
        ":memory",
        ":terms",
        "//runtime:status_macros",
        "//runtime/machine:kernel_context",
        "//third_party:absl",
    ],
)

cc_library(
    name = "launcher",
    srcs = ["launcher.cc"],
    hdrs = ["launcher.h"],
    deps = [
        ":api",
        ":build",
        ":built_code",
        ":devices",
        ":dispatcher",
        ":loaded_code",
        ":memory",
        "//runtime:status_macros",
        "//runtime/machine:accelerator",
        "//third_party:absl",
    ],
)

exports_files(["device_code.h"])

filegroup(
    name = "standalone_sources",
    srcs = glob([
        "*.h",
        "*.cc",
    ]),
    visibility = ["//runtime/library:__pkg__"],
)
