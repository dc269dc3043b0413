# Exported models on ONNX Runtime. `./dev exports` runs all the cases and the real models.

sh_test(
    name = "export_test",
    size = "medium",
    srcs = ["//tests/python:pytest.sh"],
    args = [
        "$(location export_test.py)",
        "$(location meaning_test.py)",
    ],
    data = glob(["*.py"]) + [
        "//python:interpreter",
        "//tests/differential:sources",
        "//tests/onnx:differences.txt",
    ],
    tags = ["python"],
)
