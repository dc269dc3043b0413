# The importers of the domain ai.onnx.ml.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//frontends/onnx:__pkg__"])

cc_library(
    name = "ml",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "forest.cc",
            "scores.cc",
        ],
    ),
    deps = [
        ":forest",
        ":scores",
        "//frontends/onnx:node_importer",
        "//frontends/onnx/ops:subscripts",
        "//frontends/onnx/values:look_up",
        "//third_party:absl",
    ],
    alwayslink = True,
)

cc_library(
    name = "scores",
    srcs = ["scores.cc"],
    hdrs = ["scores.h"],
    deps = ["//frontends/onnx:node_importer"],
)

cc_library(
    name = "forest",
    srcs = ["forest.cc"],
    hdrs = ["forest.h"],
    deps = [
        "//frontends/onnx:errors",
        "//frontends/onnx:language",
        "//frontends/onnx/values:tensor_value",
        "//third_party:absl",
    ],
)
