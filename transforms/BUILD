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

cc_library(
    name = "pass_manager",
    srcs = ["pass_manager.cc"],
    hdrs = ["pass_manager.h"],
    deps = [
        ":pass",
        "//analysis:verifier",
        "//ir:module",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)
