# The text form of the IR.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_ir"])

cc_library(
    name = "spelling",
    srcs = [
        "constant_names.cc",
        "spelling.cc",
    ],
    hdrs = ["spelling.h"],
    visibility = [
        "//frontends/onnx:__subpackages__",
        "//python/native:__pkg__",
    ],
    deps = [
        "//ir/nodes",
        "//runtime:dtype",
        "//runtime/numbers:operators",
        "//third_party:absl",
    ],
)

cc_library(
    name = "payload_text",
    srcs = ["payload_text.cc"],
    hdrs = ["payload_text.h"],
    deps = [
        "//ir/nodes",
        "//third_party:absl",
    ],
)

# Type inference prints types in its messages, so this depends on no op and on no inference.
cc_library(
    name = "printer",
    srcs = [
        "printer.cc",
        "write/shared_nodes.cc",
        "write/shared_nodes.h",
        "write/unique_names.cc",
        "write/unique_names.h",
        "write/write_exprs.cc",
        "write/write_stmts.cc",
        "write/write_types.cc",
        "write/writer.h",
    ],
    hdrs = ["printer.h"],
    deps = [
        ":payload_text",
        ":spelling",
        "//ir:module",
        "//ir:op",
        "//ir:stack",
        "//ir:structural",
        "//ir:walk",
        "//ir/algebra:affine_map",
        "//ir/nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "nearest_name",
    srcs = ["nearest_name.cc"],
    hdrs = ["nearest_name.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "lexer",
    srcs = [
        "read/encoding.cc",
        "read/lexer.cc",
        "read/parse_error.cc",
    ],
    hdrs = [
        "read/encoding.h",
        "read/lexer.h",
        "read/parse_error.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":literals",
        ":spelling",
        "//ir:span",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "parser",
    srcs = [
        "parser.cc",
        "read/bare_numbers.cc",
        "read/bare_numbers.h",
        "read/name_table.h",
        "read/read_affine.cc",
        "read/read_calls.cc",
        "read/read_cfg.cc",
        "read/read_constants.cc",
        "read/read_exprs.cc",
        "read/read_generic.cc",
        "read/read_stmts.cc",
        "read/read_types.cc",
        "read/reader.cc",
        "read/reader.h",
        "read/recovery.cc",
    ],
    hdrs = ["parser.h"],
    deps = [
        ":lexer",
        ":literals",
        ":nearest_name",
        ":payload_text",
        ":spelling",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//ir:stack",
        "//ir:type_inference",
        "//ir/algebra:affine_map",
        "//ir/nodes",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_test(
    name = "text_test",
    size = "medium",
    srcs = [
        "parser_test.cc",
        "printer_test.cc",
        "random_module_test.cc",
        "round_trip_testing.h",
        "scale_test.cc",
    ],
    data = ["//docs:text-format.md"],
    deps = [
        ":parser",
        ":payload_text",
        ":printer",
        "//ir:op",
        "//ir:test_support",
        "//ir:type_inference",
        "//ir:walk",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:gtest_main",
    ],
)

cc_library(
    name = "op_kernel",
    srcs = ["op_kernel.cc"],
    hdrs = ["op_kernel.h"],
    deps = [
        ":parser",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//runtime:check",
    ],
)

cc_library(
    name = "dot",
    srcs = ["dot.cc"],
    hdrs = ["dot.h"],
    deps = [
        ":printer",
        "//ir:free_variables",
        "//ir:module",
        "//ir:rewrite",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "literals",
    srcs = ["literals.cc"],
    hdrs = ["literals.h"],
    deps = [
        "//runtime:dtype",
        "//runtime:scalar",
        "//third_party:absl",
    ],
)
