load("//third_party:cc.bzl", "cc_test")

cc_test(
    name = "opencl_test",
    size = "medium",
    srcs = [
        "arithmetic_test.cc",
        "devices_test.cc",
        "kernel_code_test.cc",
        "opencl_test.cc",
        "sequential_test.cc",
        "warps_test.cc",
    ],
    data = [
        "barriers.weft",
        "boxes.weft",
        "exact.weft",
        "grid.weft",
        "indices.weft",
        "kernels.weft",
        "sequential.weft",
        "sequential_warps.weft",
        "vectors.weft",
        "warps.weft",
        "//:scripts/check_ptx.py",
        "//tests:files",
    ],
    shard_count = 2,
    deps = [
        "//tests/cli:command_fixture",
        "//tests/opencl/shim:on_shim",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//third_party:json",
    ],
)

filegroup(
    name = "trial",
    srcs = glob(["trial/*.py"]) + ["suites.py"],
    visibility = ["//tests/python:__pkg__"],
)
