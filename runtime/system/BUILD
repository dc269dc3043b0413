# What Weft asks of the operating system: files, pages, stacks, threads and the processor.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_runtime"])

cc_library(
    name = "cache_folder",
    srcs = ["cache_folder.cc"],
    hdrs = ["cache_folder.h"],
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
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    deps = [
        ":memory_limit",
        ":pages",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_test(
    name = "file_test",
    size = "small",
    srcs = ["file_test.cc"],
    deps = [
        ":file",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "large_stack",
    srcs = ["large_stack.cc"],
    hdrs = ["large_stack.h"],
    linkopts = ["-pthread"],
    deps = [
        ":memory_limit",
        ":thread",
        "//third_party:absl",
    ],
)

cc_library(
    name = "memory_limit",
    srcs = ["memory_limit.cc"],
    hdrs = ["memory_limit.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "pages",
    srcs = ["pages.cc"],
    hdrs = ["pages.h"],
)

cc_library(
    name = "processor",
    srcs = ["processor.cc"],
    hdrs = ["processor.h"],
    deps = [
        "//third_party:absl",
    ],
)

cc_library(
    name = "thread",
    srcs = ["thread.cc"],
    hdrs = ["thread.h"],
    linkopts = ["-pthread"],
)

cc_library(
    name = "thread_pool",
    srcs = ["thread_pool.cc"],
    hdrs = ["thread_pool.h"],
    linkopts = ["-pthread"],
    deps = [
        ":cpu_quota",
        ":memory_limit",
        ":thread",
    ],
)

cc_test(
    name = "threads_test",
    size = "small",
    srcs = [
        "cpu_quota_test.cc",
        "thread_pool_test.cc",
    ],
    deps = [
        ":cpu_quota",
        ":thread_pool",
        "//third_party:gtest_main",
    ],
)

# What a compiled library holds. See runtime/library/BUILD.
filegroup(
    name = "standalone_sources",
    srcs = glob(["*.h"]) + [
        "cache_folder.cc",
        "cpu_quota.cc",
        "file.cc",
        "large_stack.cc",
        "memory_limit.cc",
        "pages.cc",
        "processor.cc",
        "thread.cc",
        "thread_pool.cc",
    ],
    visibility = ["//runtime/library:__pkg__"],
)
