# An entry's arguments, from files and literals.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_driver"])

cc_library(
    name = "input_remedy",
    srcs = ["input_remedy.cc"],
    hdrs = ["input_remedy.h"],
    deps = [
        "//runtime:interface",
        "//runtime:tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    deps = [
        ":input_remedy",
        ":literal_value",
        ":npz",
        "//driver:file_extension",
        "//driver:interface",
        "//driver:load",
        "//frontends/onnx:test_data",
        "//ir:free_variables",
        "//ir:nodes",
        "//ir:type_lattice",
        "//ir/text:printer",
        "//runtime:npy",
        "//runtime:status_macros",
        "//runtime:tensor_forms",
        "//runtime:value",
        "//runtime:value_text",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "literal",
    srcs = ["literal.cc"],
    hdrs = ["literal.h"],
    deps = [
        "//ir:span",
        "//ir/text:literals",
        "//runtime:dtype",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "literal_value",
    srcs = ["literal_value.cc"],
    hdrs = ["literal_value.h"],
    deps = [
        ":literal",
        "//driver:symbol_bindings",
        "//ir:nodes",
        "//ir/text:literals",
        "//runtime:status_macros",
        "//runtime:strings",
        "//runtime:value",
        "//runtime:value_text",
        "//runtime/numbers:compare",
        "//third_party:absl",
    ],
)

cc_library(
    name = "npz",
    srcs = ["npz.cc"],
    hdrs = ["npz.h"],
    deps = [
        "//runtime:npy",
        "//runtime:status_macros",
        "//runtime:tensor",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:minizip",
    ],
)
