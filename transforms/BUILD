# Passes, and what runs them.

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "pass",
    hdrs = ["pass.h"],
    deps = [
        "//ir:module",
        "//runtime:value",
        "//third_party:absl",
        "//transforms/schedule:target",
    ],
)
