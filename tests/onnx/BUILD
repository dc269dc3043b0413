load("//third_party:cc.bzl", "cc_test")

cc_test(
    name = "cases_test",
    size = "large",
    srcs = ["cases_test.cc"],
    data = glob(["*.txt"]),
    shard_count = 5,
    deps = [
        "//checking:onnx_case",
        "//driver:compile",
        "//runtime/system:file",
        "//third_party:absl",
        "//third_party:gtest_main",
        "//third_party:onnx",
    ],
)

exports_files(
    [
        "differences.txt",
        "exceptions.txt",
    ],
    visibility = [
        "//tests/export:__pkg__",
        "//tests/python:__pkg__",
    ],
)

# What the conformance cases do not reach, as models that are built in Python.
[
    sh_test(
        name = file[:-len(".py")],
        size = "medium",
        srcs = ["//tests/python:pytest.sh"],
        args = ["$(location {})".format(file)],
        data = [
            "peer.py",
            "small_models.py",
            file,
            "//python:interpreter",
        ],
        tags = ["python"],
    )
    for file in glob(["*_test.py"])
]
