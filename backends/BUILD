# What every back end offers the driver.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_backends"])

cc_library(
    name = "stage",
    hdrs = ["stage.h"],
)

cc_library(
    name = "backend",
    hdrs = ["backend.h"],
    deps = [
        ":stage",
        "//ir:module",
        "//runtime/machine:image",
        "//runtime/machine:program_context",
        "//target",
        "//target:group_limits",
        "//third_party:absl",
    ],
)
