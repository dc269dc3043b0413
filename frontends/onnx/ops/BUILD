# The importers of ONNX's ops, a file for each family. Each registers itself when it is linked.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//frontends/onnx:__subpackages__"])

cc_library(
    name = "ops",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "heads.cc",
            "integer_products.cc",
            "named_activations.cc",
            "subscripts.cc",
            "windows.cc",
        ],
    ),
    deps = [
        ":heads",
        ":integer_products",
        ":named_activations",
        ":pool",
        ":subscripts",
        ":windows",
        "//frontends/onnx:control_flow",
        "//frontends/onnx:node_importer",
        "//frontends/onnx/file:node_order",
        "//frontends/onnx/values:carried_values",
        "//frontends/onnx/values:conversions",
        "//ir:free_variables",
        "//ir:type_lattice",
        "//ir/algebra:polynomial",
        "//ops:elements",
        "//ops:type_rules",
        "//ops/nn:interpolation",
        "//ops/nn:moments",
        "//ops/quantized:zero_points",
        "//third_party:absl",
    ],
    alwayslink = True,
)

cc_library(
    name = "subscripts",
    srcs = ["subscripts.cc"],
    hdrs = ["subscripts.h"],
    deps = [
        "//frontends/onnx:errors",
        "//frontends/onnx:language",
    ],
)

cc_library(
    name = "windows",
    srcs = ["windows.cc"],
    hdrs = ["windows.h"],
    deps = [
        "//frontends/onnx:node_importer",
        "//ops:type_rules",
        "//ops/nn:window",
    ],
)

cc_library(
    name = "heads",
    srcs = ["heads.cc"],
    hdrs = ["heads.h"],
    deps = ["//frontends/onnx:language"],
)

cc_library(
    name = "named_activations",
    srcs = ["named_activations.cc"],
    hdrs = ["named_activations.h"],
    deps = [
        "//frontends/onnx:errors",
        "//frontends/onnx:language",
        "//third_party:absl",
    ],
)

cc_library(
    name = "integer_products",
    srcs = ["integer_products.cc"],
    hdrs = ["integer_products.h"],
    deps = [
        "//frontends/onnx:language",
        "//ops/quantized:zero_points",
    ],
)

cc_library(
    name = "pool",
    hdrs = ["pool.h"],
    deps = [
        ":windows",
        "//frontends/onnx:node_importer",
    ],
)
