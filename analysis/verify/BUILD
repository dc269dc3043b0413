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
        "//ir:free_variables",
        "//ir:nodes",
        "//ir:stack",
        "//ir:walk",
        "//ir/functors:scoped_map",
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
        "//ir:match",
        "//ir:module",
        "//ir:stack",
        "//ir:structural",
        "//ir:subtype",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//runtime/numbers:arithmetic",
        "//third_party:absl",
    ],
)
