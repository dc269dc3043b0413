# Counts what the warps of a GPU would do, in the interpreter.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_checking"])

cc_library(
    name = "memory_model",
    srcs = ["memory_model.cc"],
    hdrs = ["memory_model.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "counts",
    srcs = ["counts.cc"],
    hdrs = ["counts.h"],
    deps = [
        ":memory_model",
        "//ir:nodes",
    ],
)

cc_library(
    name = "lockstep",
    srcs = ["lockstep.cc"],
    hdrs = ["lockstep.h"],
    deps = [
        ":memory_model",
        "//analysis:facts",
        "//backends/opencl:function_writer",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:type_lattice",
        "//third_party:absl",
        "//transforms/rewrite:rewrite_with_facts",
    ],
)

cc_library(
    name = "kernel_counter",
    srcs = ["kernel_counter.cc"],
    hdrs = ["kernel_counter.h"],
    deps = [
        ":counts",
        ":lockstep",
        "//backends/opencl:stages",
        "//interp:interpreter",
        "//interp:options",
        "//ir:module",
        "//ir:walk",
        "//runtime:status_macros",
        "//runtime/opencl:devices",
        "//third_party:absl",
        "//transforms/schedule:grid",
    ],
)

cc_library(
    name = "count_warps",
    srcs = ["count_warps.cc"],
    hdrs = ["count_warps.h"],
    deps = [
        ":counts",
        ":kernel_counter",
        "//backends/opencl:descriptions",
        "//driver:compile",
        "//driver:interface",
        "//driver:options",
        "//driver/inputs",
        "//interp:interpreter",
        "//ir:module",
        "//runtime:status_macros",
        "//runtime:value_text",
        "//third_party:absl",
        "//transforms/graph/narrow:narrow_weights",
    ],
)

cc_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    deps = [
        ":counts",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:json",
    ],
)
