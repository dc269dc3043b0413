# The Python package `weft`. `./dev wheel` packs it.

cc_binary(
    name = "weft/_native.so",
    linkopts = [
        # The compile cache and pickles know a build by this.
        "-Wl,--build-id",
        "-Wl,--version-script=$(location //python/native:exports.lds)",
    ],
    linkshared = True,
    deps = [
        "//python/native",
        "//python/native:exports.lds",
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
