# What a schedule needs to know about a processor or a device.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_target"])

cc_library(
    name = "target",
    srcs = ["target.cc"],
    hdrs = ["target.h"],
    deps = ["//runtime/system:processor"],
)

cc_library(
    name = "instructions",
    srcs = ["instructions.cc"],
    hdrs = ["instructions.h"],
    deps = [
        ":target",
        "//analysis:interval",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir:walk",
        "//ir/algebra:polynomial",
    ],
)

cc_library(
    name = "group_limits",
    hdrs = ["group_limits.h"],
)
