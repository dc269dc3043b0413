load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_backends"])

cc_library(
    name = "source",
    srcs = ["source.cc"],
    hdrs = ["source.h"],
    deps = [
        "//backends/opencl/routines",
        "//ir:span",
        "//runtime:dtype",
        "//runtime/opencl:devices",
        "//third_party:absl",
    ],
)

cc_library(
    name = "operators",
    srcs = ["operators.cc"],
    hdrs = ["operators.h"],
    deps = [
        ":source",
        "//backends/opencl/routines",
        "//runtime:scalar",
        "//runtime/numbers:operators",
        "//third_party:absl",
    ],
)

cc_library(
    name = "stages",
    srcs = ["stages.cc"],
    hdrs = ["stages.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:module",
        "//ir:nodes",
        "//ir:stack",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//runtime/opencl:devices",
        "//third_party:absl",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/loop/primitives:unroll",
        "//transforms/schedule:grid",
    ],
)

cc_library(
    name = "barriers",
    srcs = ["barriers.cc"],
    hdrs = ["barriers.h"],
    deps = [
        ":stages",
        "//analysis:facts",
        "//analysis/loops:integer_set",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:stack",
        "//ir:structural",
        "//ir:substitute",
        "//ir:walk",
        "//third_party:absl",
        "//transforms/schedule:grid",
    ],
)

cc_library(
    name = "integer_vectors",
    srcs = ["integer_vectors.cc"],
    hdrs = ["integer_vectors.h"],
    deps = [
        ":source",
        "//runtime/numbers:operators",
        "//third_party:absl",
    ],
)

cc_library(
    name = "parameters",
    srcs = ["parameters.cc"],
    hdrs = ["parameters.h"],
    deps = [
        "//runtime/opencl:device_code",
        "//third_party:absl",
    ],
)

cc_library(
    name = "term_builder",
    srcs = ["term_builder.cc"],
    hdrs = ["term_builder.h"],
    deps = [
        ":source",
        "//ir:stack",
        "//runtime/opencl:device_code",
        "//runtime/opencl:terms",
        "//third_party:absl",
    ],
)

cc_library(
    name = "function_writer",
    srcs = [
        "write_buffers.cc",
        "write_exprs.cc",
        "write_functions.cc",
        "write_indices.cc",
        "write_stmts.cc",
    ],
    hdrs = ["function_writer.h"],
    deps = [
        ":barriers",
        ":integer_vectors",
        ":operators",
        ":parameters",
        ":source",
        ":stages",
        ":term_builder",
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:match",
        "//ir:module",
        "//ir:nodes",
        "//ir:stack",
        "//ir:substitute",
        "//ir:type_lattice",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/algebra:sums",
        "//third_party:absl",
        "//transforms/schedule:grid",
    ],
)

cc_library(
    name = "emit",
    srcs = ["emit.cc"],
    hdrs = ["emit.h"],
    deps = [
        ":function_writer",
        ":parameters",
        ":source",
        ":stages",
        "//ir:module",
        "//runtime/opencl:device_code",
        "//runtime/opencl:devices",
        "//third_party:absl",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    visibility = ["//:from_backends"],
)

cc_library(
    name = "descriptions",
    srcs = ["descriptions.cc"],
    hdrs = ["descriptions.h"],
    deps = [
        "//runtime:status_macros",
        "//runtime/opencl:devices",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "opencl_backend",
    srcs = ["opencl_backend.cc"],
    hdrs = ["opencl_backend.h"],
    visibility = ["//:from_backends"],
    deps = [
        ":descriptions",
        ":emit",
        ":options",
        "//backends:backend",
        "//ir:walk",
        "//runtime:status_macros",
        "//runtime/opencl:build",
        "//runtime/opencl:built_code",
        "//runtime/opencl:launcher",
        "//third_party:absl",
    ],
)
