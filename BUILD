# The command, the public libraries, and the order of the layers.

exports_files([
    "README.md",
    "scripts/check_ptx.py",
])

cc_binary(
    name = "weft",
    visibility = ["//visibility:public"],
    deps = ["//tools:main"],
)

# The four libraries below are all that other workspaces can see.
# docs/api.md lists their public headers.

cc_library(
    name = "ir",
    visibility = ["//visibility:public"],
    deps = [
        "//ir:arithmetic",
        "//ir:block_builder",
        "//ir:free_variables",
        "//ir:graph_mutator",
        "//ir:match",
        "//ir:module",
        "//ir:mutator",
        "//ir:nodes",
        "//ir:op",
        "//ir:rewrite",
        "//ir:span",
        "//ir:stack",
        "//ir:structural",
        "//ir:substitute",
        "//ir:subtype",
        "//ir:type_inference",
        "//ir:type_lattice",
        "//ir:visitor",
        "//ir:walk",
        "//ir/text:parser",
        "//ir/text:printer",
        "//ops",
        "//ops:define",
        "//ops:formula",
    ],
)

cc_library(
    name = "passes",
    visibility = ["//visibility:public"],
    deps = [
        ":ir",
        "//analysis:facts",
        "//analysis:use_def",
        "//analysis:verifier",
        "//interp:interpreter",
        "//target",
        "//transforms:pass_manager",
        "//transforms:registry",
        "//transforms/hand:schedule",
        "//transforms/rewrite:graph_pattern",
        "//transforms/rewrite:greedy",
        "//transforms/simplify",
    ],
)

cc_library(
    name = "compiler",
    visibility = ["//visibility:public"],
    deps = [
        ":passes",
        "//driver:compile",
        "//driver:kernel_op",
        "//driver:library",
        "//driver:load",
        "//frontends/onnx:bind",
        "//frontends/onnx/export",
        "//runtime:c_function",
        "//runtime:device_tensor",
        "//runtime:externs",
        "//runtime:npy",
        "//runtime:status_macros",
    ],
)

cc_library(
    name = "command",
    visibility = ["//visibility:public"],
    deps = [
        ":compiler",
        "//tools:weft_main",
    ],
)

# A layer is visible only to itself and to those after it.
LAYERS = [
    "runtime",
    "ir",
    "analysis",
    "ops",
    "interp",
    "target",
    "transforms",
    "frontends",
    "backends",
    "driver",
    "checking",
    "tools",
    "python",
    "benchmarks",
    "tests",
]

[
    package_group(
        name = "from_" + layer,
        packages = ["//"] + ["//%s/..." % later for later in LAYERS[position:]],
    )
    for position, layer in enumerate(LAYERS)
]
