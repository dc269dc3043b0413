load("//third_party:cc.bzl", "cc_binary", "cc_library")

package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "inexact",
    srcs = ["inexact.cc"],
    hdrs = ["inexact.h"],
)

cc_binary(
    name = "libshim.so",
    srcs = ["shim.cc"],
    linkshared = True,
    deps = [
        ":inexact",
        "//third_party:opencl",
    ],
)

cc_library(
    name = "on_shim",
    hdrs = ["on_shim.h"],
    data = [":libshim.so"],
    deps = ["//third_party:absl"],
)
