# Random ONNX graphs, beside ONNX Runtime.

sh_test(
    name = "differential_test",
    size = "medium",
    srcs = ["//tests/python:pytest.sh"],
    args = ["$(location differential_test.py)"],
    data = glob(["*.py"]) + ["//python:interpreter"],
    tags = ["python"],
)

filegroup(
    name = "sources",
    srcs = glob(["*.py"]),
    visibility = ["//tests/export:__pkg__"],
)
