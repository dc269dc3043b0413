# The Python package `weft`. `./dev wheel` packs it.

cc_binary(
    name = "weft/_native.so",
    additional_linker_inputs = ["//third_party/stubs:x86_64"],
    linkopts = [
        # These take the place of the libraries that they are named after.
        "$(locations //third_party/stubs:x86_64)",
        # The compile cache and pickles know a build by this.
        "-Wl,--build-id",
        "-Wl,--version-script=$(location //python/native:exports.lds)",
    ],
    linkshared = True,
    deps = [
        "//python/native",
        "//python/native:exports.lds",
        "//third_party/stubs:arc4random",
    ],
)

filegroup(
    name = "package",
    srcs = glob([
        "weft/**/*.py",
        "weft/**/*.pyi",
    ]) + [
        "weft/py.typed",
        ":weft/_native.so",
    ],
)

# For the tests and for `./dev python`.
sh_binary(
    name = "interpreter",
    srcs = ["interpreter.sh"],
    data = [":package"],
    visibility = ["//:from_python"],
)
