# The importers of ONNX's ops, a file for each family. Each registers itself when it is linked.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//visibility:private"])

cc_library(
    name = "ops",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "subscripts.cc",
            "windows.cc",
        ],
    ),
    visibility = ["//frontends/onnx:__pkg__"],
    deps = [
        ":subscripts",
        ":windows",
        "//frontends/onnx:control_flow",
        "//frontends/onnx:node_importer",
        "//frontends/onnx:tensor_proto",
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
