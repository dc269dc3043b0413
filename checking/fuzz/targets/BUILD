# libFuzzer targets. `./dev fuzz` builds and runs them.

load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "text_fuzzer",
    srcs = ["text_fuzzer.cc"],
    deps = [
        "//analysis:verifier",
        "//ir/text:parser",
        "//ir/text:printer",
        "//ops",
        "//runtime:check",
    ],
)

cc_library(
    name = "npy_fuzzer",
    srcs = ["npy_fuzzer.cc"],
    deps = [
        "//runtime:check",
        "//runtime:npy",
        "//runtime/numbers:compare",
    ],
)

cc_library(
    name = "onnx_fuzzer",
    srcs = ["onnx_fuzzer.cc"],
    deps = [
        "//analysis:verifier",
        "//frontends/onnx:import",
        "//runtime:check",
    ],
)

[
    cc_binary(
        name = name,
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [":%s_fuzzer" % name],
    )
    for name in [
        "text",
        "npy",
        "onnx",
    ]
]
