# The text form of the IR.

load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_ir"])

cc_library(
    name = "spelling",
    srcs = ["spelling.cc"],
    hdrs = ["spelling.h"],
    visibility = ["//python/native:__pkg__"],
    deps = [
        "//ir:nodes",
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
        "//ir:nodes",
        "//third_party:absl",
    ],
)

# Type inference prints types in its messages, so this depends on no op and on no inference.
cc_library(
    name = "printer",
    srcs = [
        "printer.cc",
        "shared_nodes.cc",
        "shared_nodes.h",
        "unique_names.cc",
        "unique_names.h",
        "write_exprs.cc",
        "write_stmts.cc",
        "write_types.cc",
        "writer.h",
    ],
    hdrs = ["printer.h"],
    deps = [
        ":payload_text",
        ":spelling",
        "//ir:affine_map",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:stack",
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
        "encoding.cc",
        "lexer.cc",
    ],
    hdrs = [
        "encoding.h",
        "lexer.h",
        "parse_error.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":spelling",
        "//ir:span",
        "//runtime/system:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "parser",
    srcs = [
        "bare_numbers.cc",
        "bare_numbers.h",
        "name_table.h",
        "parser.cc",
        "read_affine.cc",
        "read_calls.cc",
        "read_cfg.cc",
        "read_constants.cc",
        "read_exprs.cc",
        "read_generic.cc",
        "read_stmts.cc",
        "read_types.cc",
        "reader.cc",
        "reader.h",
    ],
    hdrs = ["parser.h"],
    deps = [
        ":lexer",
        ":nearest_name",
        ":payload_text",
        ":spelling",
        "//ir:affine_map",
        "//ir:functors",
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:stack",
        "//ir:type_inference",
        "//ir/ops",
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
        "//ir:nodes",
        "//ir:op",
        "//ir:test_support",
        "//ir:type_inference",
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
        "//ir:functors",
        "//ir:nodes",
        "//ir:op",
        "//runtime:check",
    ],
)

cc_library(
    name = "dot",
    srcs = ["dot.cc"],
    hdrs = ["dot.h"],
    deps = [
        ":printer",
        "//ir:functors",
        "//ir:module",
        "//ir:nodes",
        "//third_party:absl",
    ],
)
