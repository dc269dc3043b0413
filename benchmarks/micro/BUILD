# Times parts of the compiler and of the runtime.

load("//:weft.bzl", "weft_library")
load("//third_party:cc.bzl", "cc_binary", "cc_library")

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

cc_library(
    name = "ir_programs",
    srcs = ["ir_programs.cc"],
    hdrs = ["ir_programs.h"],
    visibility = ["//benchmarks:__subpackages__"],
    deps = [
        "//driver:compile",
        "//driver:load",
        "//ir:module",
        "//ir:mutator",
        "//ir:nodes",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir:walk",
        "//transforms:registry",
    ],
)

cc_library(
    name = "graph_programs",
    srcs = ["graph_programs.cc"],
    hdrs = ["graph_programs.h"],
    deps = [
        "//ir:block_builder",
        "//ir:graph_mutator",
        "//ir:module",
        "//ir:op",
        "//ir:type_inference",
        "//ops",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "ir_benchmark",
    srcs = ["ir_benchmark.cc"],
    deps = [
        ":graph_programs",
        ":ir_programs",
        "//ir:block_builder",
        "//ir:op",
        "//ir:rewrite",
        "//ir:structural",
        "//ir:substitute",
        "//ir:type_inference",
        "//ir:visitor",
        "//ir/nodes:node_pool",
        "//ir/text:parser",
        "//ir/text:printer",
        "//third_party:absl",
        "//third_party:benchmark",
        "//transforms/canonicalize",
    ],
)

cc_binary(
    name = "simplify_benchmark",
    srcs = ["simplify_benchmark.cc"],
    deps = [
        ":simplify_corpus",
        "//driver:load",
        "//third_party:absl",
        "//third_party:json",
        "//transforms:pass_manager",
        "//transforms:registry",
        "//transforms/simplify",
    ],
)

cc_library(
    name = "simplify_corpus",
    srcs = ["simplify_corpus.cc"],
    hdrs = ["simplify_corpus.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:module",
        "//ir:structural",
        "//ir:visitor",
        "//ir:walk",
        "//third_party:absl",
        "//transforms/loop/primitives:buffers",
        "//transforms/loop/primitives:loop_nest",
    ],
)

cc_binary(
    name = "loop_passes_benchmark",
    srcs = ["loop_passes_benchmark.cc"],
    deps = [
        "//ir/text:parser",
        "//ops",
        "//third_party:absl",
        "//third_party:benchmark",
        "//transforms:pass_manager",
        "//transforms:registry",
    ],
)

cc_binary(
    name = "back_ends_benchmark",
    srcs = ["back_ends_benchmark.cc"],
    data = ["//examples:digits"],
    deps = [
        "//driver:backends",
        "//driver:compile",
        "//driver:load",
        "//runtime:status_macros",
        "//third_party:benchmark",
        "//transforms:registry",
    ],
)

weft_library(
    name = "tiny",
    model = "tiny.weft",
)

cc_binary(
    name = "c_call_benchmark",
    srcs = ["c_call_benchmark.cc"],
    deps = [
        ":tiny",
        "//third_party:benchmark",
    ],
)
