# Passes that take a program from one level to the next.

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "cfg_builder",
    srcs = ["cfg_builder.cc"],
    hdrs = ["cfg_builder.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//ir:nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "convert_to_cfg",
    srcs = ["convert_to_cfg.cc"],
    hdrs = ["convert_to_cfg.h"],
    deps = [
        ":cfg_builder",
        "//ir:arithmetic",
        "//ir:functors",
        "//ir:nodes",
        "//ir:stack",
        "//third_party:absl",
    ],
)

cc_library(
    name = "flatten_storage",
    srcs = ["flatten_storage.cc"],
    hdrs = ["flatten_storage.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:functors",
        "//ir:nodes",
        "//third_party:absl",
    ],
)
