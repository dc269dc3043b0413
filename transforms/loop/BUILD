load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "loop_nest",
    srcs = ["loop_nest.cc"],
    hdrs = ["loop_nest.h"],
    deps = [
        "//ir:functors",
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "unroll",
    srcs = ["unroll.cc"],
    hdrs = ["unroll.h"],
    deps = [
        "//ir:functors",
        "//ir:nodes",
    ],
)

cc_library(
    name = "buffers",
    srcs = ["buffers.cc"],
    hdrs = ["buffers.h"],
    deps = [
        ":loop_nest",
        "//ir:functors",
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "jam",
    srcs = ["jam.cc"],
    hdrs = ["jam.h"],
    deps = [
        ":buffers",
        "//ir:nodes",
        "//ir:stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "reductions",
    srcs = ["reductions.cc"],
    hdrs = ["reductions.h"],
    deps = [
        "//ir:functors",
        "//ir:nodes",
    ],
)

cc_library(
    name = "vectorize",
    srcs = ["vectorize.cc"],
    hdrs = ["vectorize.h"],
    deps = [
        ":unroll",
        "//ir:functors",
        "//ir:nodes",
        "//third_party:absl",
        "//transforms/simplify:vectors",
    ],
)
