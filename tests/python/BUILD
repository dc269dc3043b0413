# Tests of the Python package, which run under pytest.

DATA = {
    "accuracy_test": [],
    "analysis_test": [],
    "device_test": [
        "generator_test.py",
        "//tests/opencl/shim:libshim.so",
    ],
    "docs_test": [
        "//:README.md",
        "//docs:pages",
        "//examples:digits",
        "//examples/python",
        "//scripts/reference:public_api.py",
    ],
    "externals_test": ["//docs:pages"],
    "functors_test": [],
    "generator_test": [],
    "gpu_schedules_test": [],
    "gpu_trial_test": [
        "//benchmarks/gpu",
        "//tests/onnx:differences.txt",
        "//tests/onnx:exceptions.txt",
        "//tests/opencl:trial",
    ],
    "inputs_test": ["//examples:digits"],
    "interruption_test": [],
    "limits_test": ["//examples:digits"],
    "memory_test": [],
    "model_test": ["//examples:digits"],
    "nodes_test": ["write_kind_stubs.py"],
    "onnx_backend_test": [
        "//tests/onnx:differences.txt",
        "//tests/onnx:exceptions.txt",
    ],
    "onnxruntime_test": [],
    "operators_test": [],
    "own_ops_test": [],
    "passes_test": ["//examples/python"],
    "pipeline_test": ["//examples:digits"],
    "products_test": [],
    "reload_test": [],
    "schedules_test": ["//examples:digits"],
    "start_test": ["//examples:digits"],
    "state_test": [],
    "validation_test": [],
    "weights_test": [],
}

[
    sh_test(
        name = name,
        size = "medium",
        srcs = ["pytest.sh"],
        args = ["$(location {}.py)".format(name)],
        data = data + [
            name + ".py",
            "//python:interpreter",
        ],
        tags = ["python"],
    )
    for name, data in DATA.items()
]

# All the cases of ONNX's own runner, of which `onnx_backend_test` takes a sample.
sh_test(
    name = "onnx_backend_full_test",
    size = "large",
    srcs = ["pytest.sh"],
    args = ["$(location onnx_backend_test.py)"],
    data = DATA["onnx_backend_test"] + [
        "onnx_backend_test.py",
        "//python:interpreter",
    ],
    env = {"WEFT_ALL_ONNX_CASES": "1"},
    tags = [
        "manual",
        "python",
    ],
)

exports_files(
    ["pytest.sh"],
    visibility = [
        "//tests/differential:__pkg__",
        "//tests/export:__pkg__",
        "//tests/onnx:__pkg__",
    ],
)
