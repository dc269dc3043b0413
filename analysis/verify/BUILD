# The verifier's rules, which //analysis:verifier applies.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_analysis"])

cc_library(
    name = "placement",
    srcs = ["placement.cc"],
    hdrs = ["placement.h"],
    deps = [
        "//ir:nodes",
        "//ir:op",
        "//ir:stack",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scopes",
    srcs = ["scopes.cc"],
    hdrs = ["scopes.h"],
    deps = [
        "//analysis:dominance",
        "//ir:functors",
        "//ir:nodes",
        "//ir:stack",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "slots",
    srcs = ["slots.cc"],
    hdrs = ["slots.h"],
    deps = [
        "//ir:nodes",
        "//ir:stack",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "types",
    srcs = ["types.cc"],
    hdrs = ["types.h"],
    deps = [
        "//ir:functors",
        "//ir:module",
        "//ir:nodes",
        "//ir:stack",
        "//ir:subtype",
        "//ir:type_inference",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime/numbers:arithmetic",
        "//third_party:absl",
    ],
)
