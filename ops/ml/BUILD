# The ops of classical machine learning. A new file here is built with no more ado.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_ops"])

cc_library(
    name = "ml",
    srcs = glob(["*.cc"]),
    deps = [
        "//ir:op",
        "//ops:type_rules",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
    alwayslink = True,
)
