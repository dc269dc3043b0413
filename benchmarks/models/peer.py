"""Runs or times one peer in a process of its own, with the command line of `weft`.

python -m benchmarks.models.peer onnxruntime run MODEL --input x=x.npy --output-dir D --threads 1
python -m benchmarks.models.peer onnxruntime bench MODEL --input x=x.npy --threads 1 --seconds 2
"""

import argparse
import ctypes
import ctypes.util
import dataclasses
import importlib
import itertools
import json
import mmap
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import numpy.typing as npt

from benchmarks.models import clblast, compilers, kernels

Array = npt.NDArray[np.float32]
Arrays = dict[str, Array]

_WARM_UP_SECONDS = 0.3


@dataclasses.dataclass(frozen=True)
class Peer:
    version: str
    call: Callable[[], object]  # Fills `outputs`.
    outputs: Arrays


def _empty_aligned(shape: tuple[int, ...]) -> Array:
    """NumPy aligns to 16 bytes only, which would handicap a peer's vector loads."""
    size = 4 * int(np.prod(shape))
    storage = np.empty(size + 64, np.uint8)
    start = -storage.ctypes.data % 64
    return storage[start : start + size].view(np.float32).reshape(shape)


def _load_aligned(path: str) -> Array:
    loaded = np.load(path)
    if loaded.dtype != np.float32:
        return np.asarray(loaded)
    aligned = _empty_aligned(loaded.shape)
    aligned[...] = loaded
    return aligned


def _onnxruntime(model: Path, inputs: Arrays, threads: int) -> Peer:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    # With buffers bound once, a call neither allocates nor converts its arguments.
    binding = session.io_binding()
    first = zip(session.get_outputs(), session.run(None, inputs), strict=True)
    outputs = {port.name: _empty_aligned(array.shape) for port, array in first}
    for name, array in inputs.items():
        binding.bind_cpu_input(name, array)
    for name, array in outputs.items():
        binding.bind_output(name, "cpu", 0, np.float32, array.shape, array.ctypes.data)
    return Peer(onnxruntime.__version__, lambda: session.run_with_iobinding(binding), outputs)


def _openvino(model: Path, inputs: Arrays, threads: int) -> Peer:
    import openvino

    # Left alone, it would compute an f32 model in bf16 where the processor can.
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    # Cores of a virtual machine may look like siblings, of which it would use only one.
    settings |= {"PERFORMANCE_HINT": "LATENCY", "ENABLE_HYPER_THREADING": True}
    compiled = openvino.Core().compile_model(model, "CPU", settings)
    request = compiled.create_infer_request()
    for name, array in inputs.items():
        request.set_tensor(name, openvino.Tensor(array, shared_memory=True))
    request.infer(share_outputs=True)
    # An output also has the names of the values that OpenVINO merged with it.
    outputs = {
        name: request.get_tensor(port).data for port in compiled.outputs for name in port.names
    }
    return Peer(openvino.__version__, lambda: request.infer(share_outputs=True), outputs)


def _openblas(path: str, symbol_pattern: str, inputs: Arrays, threads: int) -> Peer:
    library = ctypes.CDLL(path)
    library[symbol_pattern.format("openblas_set_num_threads")](threads)
    get_config = library[symbol_pattern.format("openblas_get_config")]
    get_config.restype = ctypes.c_char_p
    config = get_config().decode()  # Names the version and the kernels that were picked.

    a, b = inputs["a"], inputs["b"]
    (*batch, m, k), n = a.shape, b.shape[-1]
    c = _empty_aligned((*batch, m, n))
    row_major, no_transpose = 101, 111
    integer = ctypes.c_int64 if "USE64BITINT" in config else ctypes.c_int32
    products = [
        (
            *(row_major, no_transpose, no_transpose, integer(m), integer(n), integer(k)),
            *(ctypes.c_float(1), a[at].ctypes.data_as(ctypes.c_void_p), integer(k)),
            *(b[at].ctypes.data_as(ctypes.c_void_p), integer(n)),
            *(ctypes.c_float(0), c[at].ctypes.data_as(ctypes.c_void_p), integer(n)),
        )
        for at in np.ndindex(*batch)
    ]
    sgemm = library[symbol_pattern.format("cblas_sgemm")]
    return Peer(config, lambda: [sgemm(*arguments) for arguments in products], {"c": c})


def _clblast(inputs: Arrays) -> Peer:
    c = _empty_aligned((inputs["a"].shape[0], inputs["b"].shape[1]))
    device, call = clblast.sgemm(inputs["a"], inputs["b"], c)
    return Peer(f"on {device}", call, {"c": c})


def _clang(model: Path, inputs: Arrays) -> Peer:
    """Like a call of a kernel in Weft, it leaves its arguments alone and gives copies."""
    signature = kernels.signature(model.stem)
    copies = {name: _empty_aligned(inputs[name].shape) for name in signature.mutable}
    function = ctypes.CDLL(str(model.with_suffix(".so")))[signature.function]
    sizes = [ctypes.c_long(size) for size in kernels.SIZES[model.stem].values()]
    buffers = [array.ctypes.data_as(ctypes.c_void_p) for array in (inputs | copies).values()]

    def call() -> None:
        for name, copy in copies.items():
            np.copyto(copy, inputs[name])
        function(*sizes, *buffers)

    outputs = {f"output_{i}": copy for i, copy in enumerate(copies.values())}
    return Peer(" ".join([kernels.COMPILER, *kernels.FLAGS]), call, outputs)


def _compiled(name: str, compiled: Path, names: list[str], inputs: Arrays, threads: int) -> Peer:
    run = compilers.load(name, compiled, inputs, threads)
    outputs: Arrays = {}
    return Peer(
        compilers.version(name), lambda: outputs.update(zip(names, run(), strict=True)), outputs
    )


def find_openblas() -> dict[str, tuple[str, str]]:
    """The builds of OpenBLAS that are here, each with its path and how it spells symbols."""
    builds = {}
    if system := ctypes.util.find_library("openblas"):
        builds["openblas-system"] = (system, "{}")
    for bundled in (Path(np.__file__).parents[1] / "numpy.libs").glob("libscipy_openblas64_*"):
        builds["openblas-numpy"] = (str(bundled), "scipy_{}64_")
    return builds


def _time_calls(call: Callable[[], object], seconds: float) -> list[float]:
    milliseconds: list[float] = []
    deadline = time.perf_counter() + seconds
    while (start := time.perf_counter()) < deadline or not milliseconds:
        call()
        milliseconds.append(1e3 * (time.perf_counter() - start))
    return milliseconds


def _resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20


def main() -> None:
    openblas = find_openblas()
    parser = argparse.ArgumentParser(description="Runs or times one peer.")
    peers = ["onnxruntime", "openvino", "clang", "clblast", *openblas, *compilers.RUNTIMES]
    parser.add_argument("peer", choices=peers)
    parser.add_argument("command", choices=["compile", "run", "bench"])
    parser.add_argument("model", type=Path, help="OpenBLAS ignores it, and multiplies a by b")
    parser.add_argument("--input", action="append", default=[], metavar="NAME=FILE")
    parser.add_argument("--output-dir", type=Path, default=Path())
    parser.add_argument("--compiled", type=Path, help="what TVM or IREE writes, and then runs")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--turns", action="store_true", help="time again for each line of input")
    options = parser.parse_args()

    inputs = {
        name: _load_aligned(path) for name, path in (text.split("=", 1) for text in options.input)
    }
    if options.command == "compile":
        compilers.compile_model(options.peer, options.model, inputs, options.compiled)
        return
    if options.peer in ("onnxruntime", "openvino"):
        importlib.import_module(options.peer)
    elif options.peer in compilers.RUNTIMES:
        importlib.import_module(compilers.RUNTIMES[options.peer])
        input_names, output_names = compilers.port_names(options.model)
        inputs = {name: inputs[name] for name in input_names}
    before_loading = _resident_megabytes()
    if options.peer in openblas:
        peer = _openblas(*openblas[options.peer], inputs, options.threads)
    elif options.peer in compilers.RUNTIMES:
        peer = _compiled(options.peer, options.compiled, output_names, inputs, options.threads)
    elif options.peer == "openvino":
        peer = _openvino(options.model, inputs, options.threads)
    elif options.peer == "clblast":
        peer = _clblast(inputs)
    elif options.peer == "clang":
        peer = _clang(options.model, inputs)
    else:
        peer = _onnxruntime(options.model, inputs, options.threads)

    if options.command == "run":
        peer.call()
        for name, array in peer.outputs.items():
            np.save(options.output_dir / f"{name}.npy", array)
        return
    _time_calls(peer.call, _WARM_UP_SECONDS)
    for _ in itertools.chain([""], sys.stdin if options.turns else []):
        times = _time_calls(peer.call, options.seconds)
        report = {"median_ms": statistics.median(times), "min_ms": min(times)}
        report["loaded_mb"] = _resident_megabytes() - before_loading
        print(json.dumps({"version": peer.version, **report}), flush=True)


if __name__ == "__main__":
    main()
