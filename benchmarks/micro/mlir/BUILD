load("//third_party:cc.bzl", "cc_binary")

cc_binary(
    name = "mlir_benchmark",
    srcs = ["mlir_benchmark.cc"],
    tags = ["manual"],
    deps = [
        "//benchmarks/micro:ir_programs",
        "//ir:module",
        "//ir:nodes",
        "//runtime:check",
        "//third_party:absl",
        "//third_party:benchmark",
        "//third_party:mlir",
    ],
)
