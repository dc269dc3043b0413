load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_driver"])

cc_library(
    name = "tolerance",
    srcs = ["tolerance.cc"],
    hdrs = ["tolerance.h"],
    deps = [
        "//driver:load",
        "//ir:functors",
        "//ir:module",
        "//ir:nodes",
        "//runtime:compare",
        "//runtime:value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "reference",
    srcs = ["reference.cc"],
    hdrs = ["reference.h"],
    deps = [
        "//backends/host:compile_host",
        "//driver:compile",
        "//interp:interpreter",
        "//ir:nodes",
        "//runtime:compare",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/loop:loop_nest",
        "//transforms/lower:convert_to_cfg",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "mismatch",
    srcs = ["mismatch.cc"],
    hdrs = ["mismatch.h"],
    deps = [
        "//ir:module",
        "//ir/text:printer",
        "//runtime:compare",
        "//runtime:value",
        "//runtime:value_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "narrow",
    srcs = ["narrow.cc"],
    hdrs = ["narrow.h"],
    deps = [
        ":mismatch",
        "//analysis:verifier",
        "//ir:nodes",
        "//third_party:absl",
        "//transforms:pass_manager",
    ],
)

cc_library(
    name = "validate",
    srcs = ["validate.cc"],
    hdrs = ["validate.h"],
    deps = [
        ":mismatch",
        ":narrow",
        ":reference",
        ":tolerance",
        "//analysis:verifier",
        "//backends/llvm:machine_code",
        "//driver:compile",
        "//driver:trial_inputs",
        "//interp:interpreter",
        "//ir:nodes",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:registry",
    ],
)
