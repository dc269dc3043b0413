# The importers of ONNX's ops, a target for each family. Each registers itself when it is linked.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//visibility:private"])

FAMILIES = [
    "activations",
    "arithmetic",
    "attention",
    "constants",
    "control",
    "convolutions",
    "einsum",
    "gathers",
    "losses",
    "matrices",
    "normalization",
    "packing",
    "pools",
    "quantization",
    "recurrent",
    "reductions",
    "reshapes",
    "resize",
    "sampling",
    "selection",
    "signals",
    "slices",
]

cc_library(
    name = "ops",
    visibility = ["//frontends/onnx:__pkg__"],
    deps = [":" + family for family in FAMILIES],
)

[
    cc_library(
        name = family,
        srcs = [family + ".cc"],
        deps = [
            ":interpolation",
            ":log_softmax",
            ":subscripts",
            ":windows",
            "//frontends/onnx:control_flow",
            "//frontends/onnx:node_importer",
            "//frontends/onnx:tensor_proto",
            "//ir:free_variables",
            "//ir/ops:type_rules",
        ],
        alwayslink = True,
    )
    for family in FAMILIES
]

cc_library(
    name = "subscripts",
    srcs = ["subscripts.cc"],
    hdrs = ["subscripts.h"],
    deps = [
        "//frontends/onnx:array",
        "//frontends/onnx:errors",
    ],
)

cc_library(
    name = "windows",
    srcs = ["windows.cc"],
    hdrs = ["windows.h"],
    deps = [
        "//frontends/onnx:node_importer",
        "//ir/ops:type_rules",
        "//ir/ops:window",
    ],
)

cc_library(
    name = "interpolation",
    hdrs = ["interpolation.h"],
    deps = [
        "//frontends/onnx:array",
    ],
)

cc_library(
    name = "log_softmax",
    hdrs = ["log_softmax.h"],
    deps = [
        "//frontends/onnx:array",
    ],
)
