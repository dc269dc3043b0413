# What a compiled module needs in order to run. No IR, and no LLVM.

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "check",
    srcs = ["check.cc"],
    hdrs = ["check.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "compare",
    srcs = ["compare.cc"],
    hdrs = ["compare.h"],
    deps = [
        ":check",
        ":tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "cpu_quota",
    srcs = ["cpu_quota.cc"],
    hdrs = ["cpu_quota.h"],
    deps = [
        ":file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dtype",
    srcs = ["dtype.cc"],
    hdrs = ["dtype.h"],
)

cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    deps = [
        ":status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    deps = [
        ":check",
        ":file",
        ":status_macros",
        ":tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scalar",
    srcs = ["scalar.cc"],
    hdrs = ["scalar.h"],
    deps = [":dtype"],
)

cc_library(
    name = "status_macros",
    hdrs = ["status_macros.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "tensor",
    srcs = ["tensor.cc"],
    hdrs = ["tensor.h"],
    deps = [
        ":check",
        ":dtype",
        ":scalar",
        ":status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "thread_pool",
    srcs = ["thread_pool.cc"],
    hdrs = ["thread_pool.h"],
    linkopts = ["-pthread"],
    deps = [":cpu_quota"],
)
