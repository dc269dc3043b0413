# Chooses how each kernel's loops run on a target.

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "target",
    hdrs = ["target.h"],
)
