# The compile cache, and the digests that keep it right.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_driver"])

cc_library(
    name = "cache",
    srcs = ["cache.cc"],
    hdrs = ["cache.h"],
    deps = [
        ":digest",
        ":sealed_image",
        "//runtime:status_macros",
        "//runtime/machine:image",
        "//runtime/system:cache_folder",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "digest",
    srcs = ["digest.cc"],
    hdrs = ["digest.h"],
    linkopts = ["-Wl,--build-id"],
    deps = [
        "//runtime:status_macros",
        "//runtime:tensor",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:xxhash",
    ],
)

cc_library(
    name = "sealed_image",
    srcs = ["sealed_image.cc"],
    hdrs = ["sealed_image.h"],
    deps = [
        ":digest",
        "//runtime:status_macros",
        "//runtime/machine:image",
        "//third_party:absl",
    ],
)
