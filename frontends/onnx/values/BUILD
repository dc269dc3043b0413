# What a graph's values are while it is imported. Each is made of arrays.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//frontends/onnx:__subpackages__"])

cc_library(
    name = "tensor_value",
    srcs = ["tensor_value.cc"],
    hdrs = ["tensor_value.h"],
    deps = [
        "//frontends/onnx:errors",
        "//frontends/onnx:language",
        "//frontends/onnx/file:stored_tensor",
        "//runtime:strings",
        "//runtime/numbers:arithmetic",
    ],
)

cc_library(
    name = "sequence",
    srcs = ["sequence.cc"],
    hdrs = ["sequence.h"],
    deps = [
        "//frontends/onnx:errors",
        "//frontends/onnx:language",
        "//frontends/onnx/ops:subscripts",
        "//ir/algebra:polynomial",
    ],
)

cc_library(
    name = "graph_value",
    srcs = ["graph_value.cc"],
    hdrs = ["graph_value.h"],
    deps = [
        ":sequence",
        ":tensor_value",
        "//frontends/onnx:errors",
        "//frontends/onnx/file:value_type",
    ],
)

cc_library(
    name = "carried_values",
    srcs = ["carried_values.cc"],
    hdrs = ["carried_values.h"],
    deps = [
        ":graph_value",
        "//frontends/onnx:errors",
    ],
)

cc_library(
    name = "look_up",
    srcs = ["look_up.cc"],
    hdrs = ["look_up.h"],
    deps = [
        ":tensor_value",
        "//frontends/onnx:errors",
        "//runtime:strings",
    ],
)

cc_library(
    name = "conversions",
    srcs = ["conversions.cc"],
    hdrs = ["conversions.h"],
    deps = [
        ":look_up",
        ":tensor_value",
        "//frontends/onnx:errors",
    ],
)

cc_library(
    name = "moved_elements",
    srcs = ["moved_elements.cc"],
    hdrs = ["moved_elements.h"],
    deps = [":graph_value"],
)
