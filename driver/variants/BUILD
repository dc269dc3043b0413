# Compiles an ONNX model again, for a call that its first compilation cannot serve.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_driver"])

cc_library(
    name = "kept_source",
    srcs = ["kept_source.cc"],
    hdrs = ["kept_source.h"],
    deps = [
        "//frontends/onnx:import",
        "//runtime:status_macros",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "call_shapes",
    srcs = ["call_shapes.cc"],
    hdrs = ["call_shapes.h"],
    deps = [
        "//frontends/onnx:import",
        "//frontends/onnx/file:value_type",
        "//runtime:interface",
        "//runtime:tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "variants",
    srcs = ["variants.cc"],
    hdrs = ["variants.h"],
    deps = [
        ":call_shapes",
        ":kept_source",
        "//ir:stack",
        "//runtime:cancellation",
        "//runtime:device_storage",
        "//runtime:model",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)
