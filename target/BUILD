# What a schedule needs to know about a processor or a device.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_target"])

cc_library(
    name = "target",
    hdrs = ["target.h"],
)
