load("//third_party:cc.bzl", "cc_binary")

cc_binary(
    name = "interpreter_benchmark",
    srcs = ["interpreter_benchmark.cc"],
    deps = [
        "//analysis:verifier",
        "//interp:interpreter",
        "//ir/text:parser",
        "//runtime:check",
        "//third_party:benchmark",
    ],
)

alias(
    name = "dashboard",
    actual = "//benchmarks/dashboard",
)
