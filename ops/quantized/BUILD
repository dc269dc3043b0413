# The ops on quantised tensors. A new file here is built with no more ado.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_ops"])

cc_library(
    name = "quantized",
    srcs = glob(["*.cc"]),
    deps = [
        ":zero_points",
        "//ir:arithmetic",
        "//ir/text:printer",
        "//ops:elements",
        "//ops:formula",
        "//ops:type_rules",
        "//ops/nn:window",
        "//runtime:status_macros",
    ],
    alwayslink = True,
)

cc_library(
    name = "zero_points",
    hdrs = ["zero_points.h"],
    deps = [
        "//ops:array",
        "//ops:errors",
    ],
)
