package(default_visibility = ["//visibility:public"])

cc_library(
    name = "dominance",
    srcs = ["dominance.cc"],
    hdrs = ["dominance.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "expanded_size",
    srcs = ["expanded_size.cc"],
    hdrs = ["expanded_size.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ir:module",
        "//ir:nodes",
        "//ir:span",
        "//ir:stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "verifier",
    srcs = ["verifier.cc"],
    hdrs = ["verifier.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":dominance",
        "//analysis/verify:placement",
        "//analysis/verify:scopes",
        "//analysis/verify:slots",
        "//analysis/verify:types",
        "//ir:module",
        "//ir:op",
        "//ir:stack",
        "//ir/text:printer",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "interval",
    srcs = ["interval.cc"],
    hdrs = ["interval.h"],
    deps = [
        "//runtime:arithmetic",
        "//runtime:dtype",
        "//runtime:operators",
    ],
)

cc_library(
    name = "facts",
    srcs = [
        "facts.cc",
        "facts_prover.cc",
    ],
    hdrs = [
        "facts.h",
        "facts_prover.h",
    ],
    deps = [
        ":interval",
        "//ir:arithmetic",
        "//ir:functors",
        "//ir:nodes",
        "//ir:polynomial",
    ],
)

cc_library(
    name = "uses",
    srcs = ["uses.cc"],
    hdrs = ["uses.h"],
    deps = [
        "//ir:nodes",
        "//ir:type_inference",
        "//third_party:absl",
    ],
)
