# Compiled libraries, their C API, and the compile cache.

load("//:weft.bzl", "weft_library")
load("//third_party:cc.bzl", "cc_test")

weft_library(
    name = "step",
    testonly = True,
    model = "step.weft",
)

weft_library(
    name = "lookup",
    testonly = True,
    dims = {"n": 3},
    model = "lookup.weft",
)

weft_library(
    name = "decoder",
    testonly = True,
    flags = ["--state=past=present"],
    model = "decoder.weft",
)

weft_library(
    name = "spin",
    testonly = True,
    model = "spin.weft",
)

cc_test(
    name = "library_test",
    size = "medium",
    srcs = [
        "allocation_count.cc",
        "allocation_count.h",
        "api_test.cc",
        "cache_test.cc",
        "cancel_test.cc",
        "library_test.cc",
    ],
    data = [
        "decoder.weft",
        "many_sessions.c",
        "many_threads.c",
        "product.c",
        "run_threads.h",
        "step.weft",
        "//examples:classify",
        "//runtime/library:under_tsan",
    ],
    deps = [
        ":decoder",
        ":lookup",
        ":spin",
        ":step",
        "//target:instructions",
        "//tests/cli:command_fixture",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)
