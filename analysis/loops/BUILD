load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_analysis"])

cc_library(
    name = "constraints",
    srcs = ["constraints.cc"],
    hdrs = ["constraints.h"],
    deps = [
        "//third_party:absl",
        "//third_party:isl",
    ],
)

cc_library(
    name = "integer_set",
    srcs = ["integer_set.cc"],
    hdrs = ["integer_set.h"],
    deps = [
        ":constraints",
        "//analysis:facts",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:structural",
        "//ir/algebra:polynomial",
        "//third_party:absl",
    ],
)

cc_library(
    name = "surroundings",
    srcs = ["surroundings.cc"],
    hdrs = ["surroundings.h"],
    deps = [
        ":integer_set",
        "//analysis:facts",
        "//analysis:learn",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:walk",
        "//ir/functors:scoped_map",
        "//third_party:absl",
    ],
)

cc_library(
    name = "accesses",
    srcs = ["accesses.cc"],
    hdrs = ["accesses.h"],
    deps = [
        ":surroundings",
        "//ir:arithmetic",
        "//ir:kernel_ops",
        "//ir:nodes",
        "//ir:stack",
        "//ir:walk",
    ],
)

cc_library(
    name = "dependences",
    srcs = ["dependences.cc"],
    hdrs = ["dependences.h"],
    deps = [
        ":accesses",
        ":integer_set",
        "//ir:arithmetic",
        "//ir:substitute",
        "//ir:walk",
        "//ir/algebra:polynomial",
        "//ir/text:printer",
        "//third_party:absl",
    ],
)

cc_library(
    name = "regions",
    srcs = ["regions.cc"],
    hdrs = ["regions.h"],
    deps = [
        ":accesses",
        "//ir:arithmetic",
        "//ir:walk",
        "//ir/algebra:polynomial",
    ],
)

cc_library(
    name = "bounds",
    srcs = ["bounds.cc"],
    hdrs = ["bounds.h"],
    deps = [
        ":surroundings",
        "//ir:arithmetic",
        "//third_party:absl",
    ],
)
