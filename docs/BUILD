# Pages whose examples the tests read.

exports_files(glob(["*.md"]))

filegroup(
    name = "pages",
    srcs = glob(["*.md"]),
    visibility = ["//tests:__subpackages__"],
)
