# ONNX export.

load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "export",
    srcs = ["export.cc"],
    hdrs = ["export.h"],
    visibility = ["//:from_frontends"],
    deps = [
        ":builder",
        ":function_writer",
        ":operators",
        ":small_types",
        ":write_model",
        "//analysis:expanded_size",
        "//analysis:verifier",
        "//frontends/onnx/file:element_types",
        "//frontends/onnx/file:value_type",
        "//ir:entry_attributes",
        "//ir:module",
        "//ir:substitute",
        "//ir:walk",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "model",
    hdrs = ["model.h"],
    deps = ["//runtime:tensor"],
)

cc_library(
    name = "builder",
    srcs = ["builder.cc"],
    hdrs = ["builder.h"],
    deps = [
        ":model",
        "//frontends/onnx/file:element_types",
        "//ops:errors",
        "//runtime:check",
        "//runtime/numbers:arithmetic",
        "//third_party:absl",
    ],
)

cc_library(
    name = "operators",
    srcs = ["operators.cc"],
    hdrs = ["operators.h"],
    deps = [
        ":builder",
        "//runtime/numbers:arithmetic",
        "//runtime/numbers:operators",
        "//third_party:absl",
    ],
)

cc_library(
    name = "elements",
    srcs = ["elements.cc"],
    hdrs = ["elements.h"],
    deps = [
        ":builder",
        ":operators",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:stack",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//third_party:absl",
    ],
)

cc_library(
    name = "rules",
    srcs = [
        "network_rules.cc",
        "primitive_rules.cc",
        "product_rules.cc",
        "sequential_rules.cc",
    ],
    hdrs = ["rules.h"],
    deps = [
        ":builder",
        ":elements",
        ":operators",
        "//ir:arithmetic",
        "//ir:op",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "function_writer",
    srcs = ["function_writer.cc"],
    hdrs = ["function_writer.h"],
    deps = [
        ":builder",
        ":elements",
        ":operators",
        ":rules",
        "//ir:arithmetic",
        "//ir:module",
        "//ir:op",
        "//ir:stack",
        "//ir:structural",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//ir/text:spelling",
        "//third_party:absl",
    ],
)

cc_library(
    name = "small_types",
    srcs = ["small_types.cc"],
    hdrs = ["small_types.h"],
    deps = [
        ":builder",
        ":operators",
        "//frontends/onnx/file:element_types",
    ],
)

cc_library(
    name = "write_model",
    srcs = ["write_model.cc"],
    hdrs = ["write_model.h"],
    deps = [
        ":builder",
        ":model",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:onnx",
    ],
)
