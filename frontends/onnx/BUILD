# ONNX import. Only :declaration, :model and :tensor_proto compile protobuf's headers.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [":__subpackages__"])

cc_library(
    name = "import",
    srcs = ["import.cc"],
    hdrs = ["import.h"],
    visibility = ["//:from_frontends"],
    deps = [
        ":errors",
        ":given_constants",
        ":graph_importer",
        ":model",
        ":node_importer",
        "//frontends/onnx/ops",
        "//ir:module",
        "//ir/text:printer",
        "//ops",
        "//ops:builder",
        "//ops:known_values",
        "//ops:type_rules",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tensor_proto",
    srcs = ["tensor_proto.cc"],
    hdrs = [
        "decode_tensor.h",
        "tensor_proto.h",
    ],
    visibility = ["//:from_frontends"],
    deps = [
        ":errors",
        ":external_data",
        "//runtime:status_macros",
        "//runtime:tensor",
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
    name = "given_constants",
    srcs = ["given_constants.cc"],
    hdrs = ["given_constants.h"],
    deps = [
        ":errors",
        ":model",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "errors",
    hdrs = ["errors.h"],
    deps = [
        "//ops:errors",
        "//third_party:absl",
    ],
)

cc_library(
    name = "external_data",
    srcs = ["external_data.cc"],
    hdrs = ["external_data.h"],
    deps = [
        ":errors",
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
        ":errors",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    deps = [
        ":declaration",
        ":errors",
        ":external_data",
        ":file_format",
        ":tensor_proto",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:onnx",
    ],
)

cc_library(
    name = "node_importer",
    srcs = ["node_importer.cc"],
    hdrs = ["node_importer.h"],
    deps = [
        ":errors",
        ":language",
        ":model",
        ":tensor_proto",
        "//ir/text:printer",
        "//ops:known_values",
        "//ops:type_rules",
        "//runtime:check",
        "//third_party:absl",
    ],
)

cc_test(
    name = "import_test",
    size = "small",
    srcs = ["import_test.cc"],
    deps = [
        ":import",
        ":tensor_proto",
        "//analysis:verifier",
        "//interp:interpreter",
        "//ir/text:parser",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//third_party:onnx",
    ],
)

cc_library(
    name = "control_flow",
    srcs = ["control_flow.cc"],
    hdrs = ["control_flow.h"],
    deps = [
        ":errors",
        ":language",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//ops:builder",
        "//ops:known_values",
        "//third_party:absl",
    ],
)

cc_library(
    name = "graph_importer",
    srcs = ["graph_importer.cc"],
    hdrs = ["graph_importer.h"],
    deps = [
        ":errors",
        ":language",
        ":model",
        ":node_importer",
        "//ops:builder",
        "//third_party:absl",
    ],
)

cc_library(
    name = "language",
    hdrs = ["language.h"],
    deps = [
        "//ops:array",
        "//ops:dims",
    ],
)
