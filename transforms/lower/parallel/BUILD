# The sequential ops in forms that a GPU's work-items share.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "forms",
    srcs = [
        "scans.cc",
        "scatters.cc",
        "selections.cc",
        "sorts.cc",
    ],
    hdrs = ["forms.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//ir:arithmetic",
        "//ir:op",
        "//ir/text:printer",
        "//ops:elements",
        "//ops/primitive:kernel_text",
        "//target:group_limits",
        "//third_party:absl",
        "//transforms/loop/primitives:accumulation",
    ],
)

cc_library(
    name = "parallelize_ops",
    srcs = ["parallelize_ops.cc"],
    hdrs = ["parallelize_ops.h"],
    deps = [
        ":forms",
        ":row_scratch",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir:walk",
        "//ir/text:op_kernel",
        "//ir/text:parser",
        "//runtime:check",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/graph:outline",
        "//transforms/loop/primitives:site",
        "//transforms/schedule:attributes",
    ],
)

cc_library(
    name = "row_scratch",
    srcs = ["row_scratch.cc"],
    hdrs = ["row_scratch.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:walk",
        "//transforms/schedule:grid",
    ],
)
