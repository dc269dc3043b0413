load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_checking"])

cc_library(
    name = "options",
    hdrs = ["options.h"],
    deps = [
        "//checking:trial_inputs",
        "//driver:options",
        "//runtime/numbers:compare",
        "//transforms:pass_manager",
    ],
)

cc_library(
    name = "ball",
    srcs = ["ball.cc"],
    hdrs = ["ball.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:nodes",
    ],
)

cc_library(
    name = "radius_rules",
    srcs = ["radius_rules.cc"],
    hdrs = ["radius_rules.h"],
    deps = [
        ":ball",
        "//ir:arithmetic",
    ],
)

cc_library(
    name = "bounded_sum",
    srcs = ["bounded_sum.cc"],
    hdrs = ["bounded_sum.h"],
    deps = [
        ":ball",
        "//ir:substitute",
    ],
)

cc_library(
    name = "bounded_expr",
    srcs = ["bounded_expr.cc"],
    hdrs = ["bounded_expr.h"],
    deps = [
        ":ball",
        ":bounded_sum",
        ":radius_rules",
        "//ir:match",
        "//ir:stack",
        "//ir:structural",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "bounded_kernel",
    srcs = ["bounded_kernel.cc"],
    hdrs = ["bounded_kernel.h"],
    deps = [
        ":bounded_expr",
        "//ir:arithmetic",
        "//ir:match",
        "//ir:module",
        "//ir:stack",
        "//ir:substitute",
        "//third_party:absl",
        "//transforms/loop/primitives:accumulation",
    ],
)

cc_library(
    name = "bounded_value",
    srcs = ["bounded_value.cc"],
    hdrs = ["bounded_value.h"],
    deps = [
        "//runtime:value",
        "//runtime:value_text",
        "//runtime/numbers:compare",
        "//third_party:absl",
    ],
)

cc_library(
    name = "following",
    srcs = ["following.cc"],
    hdrs = ["following.h"],
    deps = [
        ":bounded_value",
        "//ir/nodes",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "kernel_runner",
    srcs = ["kernel_runner.cc"],
    hdrs = ["kernel_runner.h"],
    deps = [
        "//backends/host:compile_host",
        "//driver:compile",
        "//driver:symbol_bindings",
        "//interp:interpreter",
        "//ir:arithmetic",
        "//ir:stack",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms:registry",
    ],
)

cc_library(
    name = "bounds",
    srcs = ["bounds.cc"],
    hdrs = ["bounds.h"],
    deps = [
        ":ball",
        ":bounded_kernel",
        ":bounded_value",
        ":following",
        ":kernel_runner",
        "//analysis:verifier",
        "//driver:symbol_bindings",
        "//ir:op",
        "//ir:walk",
        "//runtime:status_macros",
        "//runtime:value_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "reference",
    srcs = ["reference.cc"],
    hdrs = ["reference.h"],
    deps = [
        ":kernel_runner",
        "//interp:interpreter",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//runtime:status_macros",
        "//runtime/numbers:compare",
        "//third_party:absl",
        "//transforms/loop/primitives:loop_nest",
        "//transforms/schedule:scheduler",
    ],
)

cc_library(
    name = "mismatch",
    srcs = ["mismatch.cc"],
    hdrs = ["mismatch.h"],
    deps = [
        "//ir:module",
        "//ir/text:printer",
        "//runtime:value",
        "//runtime:value_text",
        "//runtime/numbers:compare",
        "//third_party:absl",
        "//transforms:pass_manager",
    ],
)

cc_library(
    name = "narrow",
    srcs = ["narrow.cc"],
    hdrs = ["narrow.h"],
    deps = [
        ":mismatch",
        "//analysis:verifier",
        "//ir:structural",
        "//third_party:absl",
        "//transforms:pass_manager",
    ],
)

cc_library(
    name = "kernel_checks",
    srcs = ["kernel_checks.cc"],
    hdrs = ["kernel_checks.h"],
    deps = [
        ":bounds",
        ":narrow",
        "//ir:structural",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "stages",
    srcs = ["stages.cc"],
    hdrs = ["stages.h"],
    deps = [
        ":bounds",
        ":donation",
        ":kernel_checks",
        ":mismatch",
        ":narrow",
        ":options",
        "//analysis:verifier",
        "//interp:interpreter",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "trial_sizes",
    srcs = ["trial_sizes.cc"],
    hdrs = ["trial_sizes.h"],
    deps = [
        "//ir:module",
        "//ir:walk",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tally",
    srcs = ["tally.cc"],
    hdrs = ["tally.h"],
    deps = [
        ":options",
        ":reference",
        "//third_party:absl",
    ],
)

cc_library(
    name = "validate",
    srcs = ["validate.cc"],
    hdrs = ["validate.h"],
    deps = [
        ":mismatch",
        ":options",
        ":reference",
        ":stages",
        ":tally",
        ":trial_sizes",
        "//backends/llvm:machine_code",
        "//driver:compile",
        "//interp:interpreter",
        "//ir:op",
        "//ir:walk",
        "//runtime:status_macros",
        "//third_party:absl",
        "//transforms/graph/narrow:narrow_weights",
        "//transforms/graph/narrow:widen_floats",
    ],
)

cc_library(
    name = "donation",
    srcs = ["donation.cc"],
    hdrs = ["donation.h"],
    deps = [
        "//ir:module",
        "//ir:op",
        "//ir:walk",
        "//runtime:context",
        "//runtime:status_macros",
        "//third_party:absl",
    ],
)
