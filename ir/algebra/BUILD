# Polynomials of dimensions, affine maps, and the order of a long sum.

load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//:from_ir"])

cc_library(
    name = "polynomial",
    srcs = ["polynomial.cc"],
    hdrs = ["polynomial.h"],
    deps = [
        "//ir:arithmetic",
        "//ir:structural",
        "//ir/nodes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "affine_map",
    srcs = ["affine_map.cc"],
    hdrs = ["affine_map.h"],
    deps = [
        "//ir:module",
        "//ir:nodes",
        "//ir:structural",
        "//ir:walk",
    ],
)

cc_library(
    name = "sums",
    srcs = ["sums.cc"],
    hdrs = ["sums.h"],
    deps = [
        ":polynomial",
        "//ir:arithmetic",
        "//ir:nodes",
        "//ir:type_lattice",
    ],
)
