load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_transforms"])

cc_library(
    name = "rewrite_with_facts",
    srcs = ["rewrite_with_facts.cc"],
    hdrs = ["rewrite_with_facts.h"],
    deps = [
        "//analysis:facts",
        "//ir:functors",
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "simplify_indices",
    srcs = ["simplify_indices.cc"],
    hdrs = ["simplify_indices.h"],
    deps = [
        ":rewrite_with_facts",
        "//analysis:facts",
        "//ir:nodes",
    ],
)
