load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_checking"])

cc_library(
    name = "edits",
    srcs = ["edits.cc"],
    hdrs = ["edits.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:mutator",
        "//ir:rewrite",
        "//ir:substitute",
        "//ir:subtype",
        "//ir:type_inference",
        "//ir:walk",
        "//third_party:absl",
        "//transforms/graph:dead_code",
    ],
)

cc_library(
    name = "reduce",
    srcs = ["reduce.cc"],
    hdrs = ["reduce.h"],
    deps = [
        ":edits",
        "//analysis:verifier",
        "//ir:module",
        "//ir:structural",
        "//ir:walk",
        "//third_party:absl",
    ],
)
