"""TVM and IREE as peers: with their default pipelines, for the host's CPU and the inputs' sizes."""

import importlib.metadata
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx

Inputs = dict[str, npt.NDArray[Any]]
Call = Callable[[], list[npt.NDArray[Any]]]

RUNTIMES = {"tvm": "tvm", "iree": "iree.runtime"}
_SUFFIXES = {"tvm": ".so", "iree": ".vmfb"}


def artifact(peer: str, folder: Path) -> Path:
    return folder / f"{peer}{_SUFFIXES[peer]}"


def version(peer: str) -> str:
    return importlib.metadata.version({"tvm": "apache-tvm", "iree": "iree-base-compiler"}[peer])


def port_names(model: Path) -> tuple[list[str], list[str]]:
    graph = onnx.load(model, load_external_data=False).graph
    return [port.name for port in graph.input], [port.name for port in graph.output]


def compile_model(peer: str, path: Path, inputs: Inputs, out: Path) -> None:
    model = onnx.load(path)
    for port in model.graph.input:
        dims = port.type.tensor_type.shape.dim
        for dim, extent in zip(dims, inputs[port.name].shape, strict=True):
            dim.dim_value = extent
    {"tvm": _compile_tvm, "iree": _compile_iree}[peer](model, out)


def load(peer: str, compiled: Path, inputs: Inputs, threads: int) -> Call:
    """`inputs` are in the model's order."""
    return {"tvm": _load_tvm, "iree": _load_iree}[peer](compiled, inputs, threads)


def _compile_tvm(model: onnx.ModelProto, out: Path) -> None:
    import tvm
    from tvm.relax.frontend.onnx import from_onnx

    target = tvm.target.Target({"kind": "llvm", "mcpu": tvm.target.codegen.llvm_get_system_cpu()})
    tvm.compile(from_onnx(model), target).export_library(str(out), cc="clang-22")


def _load_tvm(compiled: Path, inputs: Inputs, threads: int) -> Call:
    import tvm

    os.environ["TVM_NUM_THREADS"] = str(threads)
    main = tvm.relax.VirtualMachine(tvm.runtime.load_module(str(compiled)), tvm.cpu())["main"]
    arguments = [tvm.runtime.tensor(array) for array in inputs.values()]

    def call() -> list[npt.NDArray[Any]]:
        results = main(*arguments)
        several = not isinstance(results, tvm.runtime.Tensor)
        return [np.from_dlpack(each) for each in (results if several else [results])]

    return call


def _run_tool(name: str, *arguments: str | Path) -> None:
    command = [Path(sys.executable).parent / name, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        errors = [line.partition("error: ")[2] for line in result.stderr.splitlines()]
        sys.exit(f"{name}: {next(filter(None, errors), result.stderr)}")


def _compile_iree(model: onnx.ModelProto, out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, imported = Path(folder, "model.onnx"), Path(folder, "model.mlir")
        onnx.save(model, source)
        opset = next(each.version for each in model.opset_import if not each.domain)
        upgrade = ["--opset-version", "17"] if opset < 17 else []  # IREE lacks older forms of ops.
        _run_tool("iree-import-onnx", source, *upgrade, "-o", imported)
        flags = [
            "--iree-hal-target-device=local",
            "--iree-hal-local-target-device-backends=llvm-cpu",
            "--iree-llvmcpu-target-cpu=host",
            "--iree-opt-level=O2",
        ]
        _run_tool("iree-compile", imported, *flags, "-o", out)


def _load_iree(compiled: Path, inputs: Inputs, threads: int) -> Call:
    import iree.runtime

    iree.runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    module = iree.runtime.load_vm_flatbuffer_file(str(compiled), driver="local-task")
    functions = module.vm_module.function_names
    (name,) = (each for each in functions if not each.endswith("$async") and each != "__init")
    main, device = module[name], iree.runtime.get_device("local-task")
    arguments = [iree.runtime.asdevicearray(device, array) for array in inputs.values()]

    def call() -> list[npt.NDArray[Any]]:
        results = main(*arguments)
        return [each.to_host() for each in (results if isinstance(results, tuple) else [results])]

    return call
