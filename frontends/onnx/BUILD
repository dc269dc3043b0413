# ONNX import.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [":__subpackages__"])

cc_library(
    name = "import",
    srcs = ["import.cc"],
    hdrs = ["import.h"],
    visibility = ["//:from_frontends"],
    deps = [
        ":assumptions",
        ":errors",
        ":main_importer",
        ":node_importer",
        ":source",
        "//frontends/onnx/file:given_constants",
        "//frontends/onnx/file:read_model",
        "//frontends/onnx/ops",
        "//frontends/onnx/ops/ml",
        "//frontends/onnx/ops/ort",
        "//frontends/onnx/ops/ort:blocked_channels",
        "//ir:module",
        "//ops",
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
    name = "node_importer",
    srcs = ["node_importer.cc"],
    hdrs = ["node_importer.h"],
    deps = [
        ":assumptions",
        ":errors",
        ":language",
        ":random_keys",
        "//frontends/onnx/file:model",
        "//frontends/onnx/values:graph_value",
        "//frontends/onnx/values:moved_elements",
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
        ":test_data",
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
        "//ir:walk",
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
        ":assumptions",
        ":bind",
        ":errors",
        ":node_importer",
        ":random_keys",
        "//frontends/onnx/file:model",
        "//frontends/onnx/values:graph_value",
        "//ir/text:spelling",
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

cc_library(
    name = "test_data",
    srcs = ["test_data.cc"],
    hdrs = ["test_data.h"],
    visibility = ["//:from_frontends"],
    deps = [
        ":errors",
        "//frontends/onnx/file:decode_tensor",
        "//frontends/onnx/file:value_type",
        "//runtime:interface",
        "//runtime:status_macros",
        "//runtime:strings",
        "//runtime:tensor",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:onnx",
    ],
)

cc_library(
    name = "assumptions",
    srcs = ["assumptions.cc"],
    hdrs = ["assumptions.h"],
    deps = [
        ":errors",
        ":language",
        "//ops:builder",
        "//third_party:absl",
        "//third_party:xxhash",
    ],
)

cc_library(
    name = "random_keys",
    srcs = ["random_keys.cc"],
    hdrs = ["random_keys.h"],
    deps = [
        ":language",
        "//third_party:xxhash",
    ],
)

cc_library(
    name = "source",
    hdrs = ["source.h"],
    visibility = ["//:from_frontends"],
    deps = ["//runtime:tensor"],
)

cc_library(
    name = "main_importer",
    srcs = ["main_importer.cc"],
    hdrs = ["main_importer.h"],
    deps = [
        ":errors",
        ":graph_importer",
        ":source",
        "//frontends/onnx/file:model",
        "//ir:entry_attributes",
        "//ir:module",
        "//ir:nodes",
        "//ir:type_inference",
        "//ir:walk",
        "//ops:builder",
        "//ops:known_values",
        "//ops:type_rules",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "bind",
    srcs = ["bind.cc"],
    hdrs = [
        "bind.h",
        "bound_importer.h",
    ],
    visibility = ["//:from_frontends"],
    deps = [
        ":node_importer",
        "//frontends/onnx/file:element_types",
        "//ir:op",
        "//ops:usage",
        "//runtime:check",
        "//third_party:absl",
    ],
)
