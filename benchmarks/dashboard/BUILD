py_library(
    name = "library",
    srcs = glob(
        ["*.py"],
        exclude = ["*_test.py"],
    ),
    data = [
        "page.html",
        "style.css",
    ],
    deps = ["//benchmarks:intervals"],
)

# Bazel 4 starts a py_binary with `python`, which Debian does not have by default.
sh_binary(
    name = "dashboard",
    srcs = ["launch.sh"],
    data = [":library"],
    visibility = ["//benchmarks:__pkg__"],
)

py_test(
    name = "dashboard_test",
    srcs = ["dashboard_test.py"],
    deps = [":library"],
)
