# The importers of ONNX's ops, a target for each family. Each registers itself when it is linked.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//visibility:private"])

FAMILIES = [
    "activations",
    "arithmetic",
    "constants",
    "matrices",
    "normalization",
    "reductions",
    "reshapes",
    "slices",
    "windows",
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
            "//frontends/onnx:known_values",
            "//frontends/onnx:node_importer",
            "//frontends/onnx:tensor_proto",
            "//ir/ops:formulas",
            "//ir/ops:type_rules",
            "//ir/text:printer",
        ],
        alwayslink = True,
    )
    for family in FAMILIES
]
