# The importers of ONNX Runtime's own ops, which its optimisers and its quantisers write.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//frontends/onnx:__pkg__"])

cc_library(
    name = "ort",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "blocked_channels.cc",
            "fused_activation.cc",
        ],
    ),
    deps = [
        ":fused_activation",
        "//frontends/onnx:node_importer",
        "//frontends/onnx/ops:heads",
        "//frontends/onnx/ops:integer_products",
        "//frontends/onnx/ops:named_activations",
        "//frontends/onnx/ops:pool",
        "//frontends/onnx/values:conversions",
        "//ir/algebra:polynomial",
        "//ops/nn:moments",
        "//third_party:absl",
    ],
    alwayslink = True,
)

cc_library(
    name = "fused_activation",
    srcs = ["fused_activation.cc"],
    hdrs = ["fused_activation.h"],
    deps = [
        "//frontends/onnx:node_importer",
        "//frontends/onnx/ops:named_activations",
    ],
)

cc_library(
    name = "blocked_channels",
    srcs = ["blocked_channels.cc"],
    hdrs = ["blocked_channels.h"],
    deps = [
        ":fused_activation",
        "//frontends/onnx:node_importer",
        "//frontends/onnx/file:model",
        "//runtime/system:processor",
        "//third_party:absl",
    ],
)
