# The text form of the IR.

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "spelling",
    srcs = ["spelling.cc"],
    hdrs = ["spelling.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//ir:nodes",
        "//runtime:dtype",
        "//runtime:operators",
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
        "//ir:module",
        "//ir:nodes",
        "//ir:op",
        "//ir:stack",
        "//third_party:absl",
    ],
)
