# The arithmetic that defines each operator, and how two results are compared.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_runtime"])

cc_library(
    name = "arithmetic",
    srcs = ["arithmetic.cc"],
    hdrs = ["arithmetic.h"],
    deps = [
        ":operators",
        "//runtime:check",
        "//runtime:dtype",
        "//runtime:scalar",
    ],
)

cc_library(
    name = "operators",
    hdrs = ["operators.h"],
)

cc_library(
    name = "compare",
    srcs = ["compare.cc"],
    hdrs = ["compare.h"],
    deps = [
        "//runtime:check",
        "//runtime:tensor",
        "//runtime:value",
        "//runtime:value_text",
        "//third_party:absl",
    ],
)

cc_test(
    name = "compare_test",
    size = "small",
    srcs = ["compare_test.cc"],
    deps = [
        ":compare",
        "//third_party:gtest_main",
    ],
)

# What a compiled library holds. See runtime/library/BUILD.
filegroup(
    name = "standalone_sources",
    srcs = glob(["*.h"]) + [
        "arithmetic.cc",
    ],
    visibility = ["//runtime/library:__pkg__"],
)
