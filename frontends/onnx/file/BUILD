# Reads ONNX files as plain data. Only this package compiles protobuf's headers.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//frontends/onnx:__subpackages__"])

cc_library(
    name = "element_types",
    srcs = ["element_types.cc"],
    hdrs = ["element_types.h"],
    deps = [
        "//frontends/onnx:errors",
        "//runtime:dtype",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "value_type",
    srcs = ["value_type.cc"],
    hdrs = ["value_type.h"],
    visibility = ["//:from_frontends"],
    deps = [
        ":element_types",
        "//third_party:absl",
    ],
)

cc_library(
    name = "stored_tensor",
    hdrs = ["stored_tensor.h"],
    deps = [
        ":element_types",
        "//runtime:tensor",
    ],
)

cc_library(
    name = "model",
    hdrs = ["model.h"],
    deps = [
        ":stored_tensor",
        ":value_type",
        "//third_party:absl",
    ],
)

cc_library(
    name = "node_order",
    srcs = ["node_order.cc"],
    hdrs = ["node_order.h"],
    deps = [
        ":model",
        "//third_party:absl",
    ],
)

cc_library(
    name = "read_model",
    srcs = ["read_model.cc"],
    hdrs = ["read_model.h"],
    deps = [
        ":declaration",
        ":decode_tensor",
        ":external_data",
        ":file_format",
        ":model",
        ":node_order",
        "//frontends/onnx:errors",
        "//runtime:status_macros",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:onnx",
    ],
)

cc_library(
    name = "declaration",
    srcs = ["declaration.cc"],
    hdrs = ["declaration.h"],
    deps = [
        "//third_party:absl",
        "//third_party:json",
        "//third_party:onnx",
    ],
)

cc_library(
    name = "decode_tensor",
    srcs = ["decode_tensor.cc"],
    hdrs = ["decode_tensor.h"],
    deps = [
        ":external_data",
        ":stored_tensor",
        "//frontends/onnx:errors",
        "//runtime:status_macros",
        "//runtime:strings",
        "//third_party:absl",
        "//third_party:onnx",
    ],
)

cc_library(
    name = "external_data",
    srcs = ["external_data.cc"],
    hdrs = ["external_data.h"],
    deps = [
        "//frontends/onnx:errors",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "file_format",
    srcs = ["file_format.cc"],
    hdrs = ["file_format.h"],
    deps = [
        "//frontends/onnx:errors",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "given_constants",
    srcs = ["given_constants.cc"],
    hdrs = ["given_constants.h"],
    deps = [
        ":model",
        "//frontends/onnx:errors",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)
