load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_checking"])

cc_library(
    name = "dice",
    hdrs = ["dice.h"],
)

cc_library(
    name = "random_exprs",
    srcs = ["random_exprs.cc"],
    hdrs = ["random_exprs.h"],
    deps = [
        ":dice",
        "//ir:walk",
        "//ir/text:printer",
        "//runtime:dtype",
        "//third_party:absl",
        "//transforms/simplify/rules:rule",
    ],
)

cc_library(
    name = "random_kernel",
    srcs = ["random_kernel.cc"],
    hdrs = ["random_kernel.h"],
    deps = [
        ":dice",
        ":random_exprs",
        "//third_party:absl",
    ],
)

cc_library(
    name = "random_graph",
    srcs = ["random_graph.cc"],
    hdrs = ["random_graph.h"],
    deps = [
        ":dice",
        "//third_party:absl",
    ],
)

cc_library(
    name = "random_loops",
    srcs = ["random_loops.cc"],
    hdrs = ["random_loops.h"],
    deps = [
        ":dice",
        "//third_party:absl",
    ],
)

cc_library(
    name = "random_network",
    srcs = ["random_network.cc"],
    hdrs = ["random_network.h"],
    deps = [
        ":dice",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fuzzer",
    srcs = ["fuzzer.cc"],
    hdrs = ["fuzzer.h"],
    deps = [
        ":random_graph",
        ":random_kernel",
        ":random_loops",
        ":random_narrow",
        ":random_network",
        ":random_schedule",
        "//checking/reduce",
        "//checking/validation:validate",
        "//driver:load",
        "//ir:structural",
        "//ir/text:printer",
        "//third_party:absl",
        "//transforms:registry",
        "//transforms/simplify/rules:rule",
    ],
)

cc_library(
    name = "random_narrow",
    srcs = ["random_narrow.cc"],
    hdrs = ["random_narrow.h"],
    deps = [
        ":dice",
        "//third_party:absl",
    ],
)

cc_library(
    name = "random_schedule",
    srcs = ["random_schedule.cc"],
    hdrs = ["random_schedule.h"],
    deps = [
        ":dice",
        "//ir:module",
        "//ir:walk",
        "//third_party:absl",
        "//transforms:pass",
        "//transforms/hand:schedule",
        "//transforms/schedule:plan",
    ],
)
