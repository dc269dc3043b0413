"""Starts Weft or a peer in a new process, to compute a workload's outputs or to time it."""

import dataclasses
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import urllib.parse
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import host
from benchmarks.models import compilers, kernels, peer
from benchmarks.models.workloads import TIMED, Workload
from benchmarks.results import WEFT, BenchmarkError

ONNX_RUNTIME = "onnxruntime"
_PEER = (sys.executable, "-m", "benchmarks.models.peer")

# An OpenBLAS that is older than the CPU falls back on SSE kernels unless it is told better.
_OPENBLAS_CORES = {"AVX2": "Haswell", "AVX-512": "SkylakeX"}


@dataclasses.dataclass(frozen=True)
class Side:
    name: str
    program: tuple[str, ...]
    environment: dict[str, str] = dataclasses.field(default_factory=dict)
    flags: tuple[str, ...] = ()
    figures: dict[str, float] = dataclasses.field(default_factory=dict)  # For every report.

    @property
    def cpu(self) -> str | None:
        """What Weft compiles for, if not the host."""
        return self.flags[self.flags.index("--cpu") + 1] if "--cpu" in self.flags else None

    def compiled(self, workload: Workload) -> "Side":
        start = time.perf_counter()
        self._execute(["compile", str(workload.model), *_input_flags(workload)])
        return dataclasses.replace(self, figures={"compile_s": time.perf_counter() - start})

    def compute(self, workload: Workload, threads: int) -> peer.Arrays:
        with tempfile.TemporaryDirectory() as folder:
            arguments = ["run", str(workload.model), *_input_flags(workload)]
            self._execute([*arguments, "--output-dir", folder, "--threads", str(threads)])
            return {
                urllib.parse.unquote(path.stem): np.load(path)
                for path in Path(folder).glob("*.npy")
            }

    def time(self, workload: Workload, threads: int, seconds: float) -> dict[str, Any]:
        """Returns the side's JSON report, with the command that gave it."""
        arguments = ["bench", str(workload.model)]
        arguments += [*_input_flags(workload), *(["--json"] if self.name == WEFT else [])]
        arguments += ["--threads", str(threads), "--seconds", str(seconds)]
        report = json.loads(self._execute(arguments))
        return {**report, **self.figures, "command": self._describe(arguments)}

    def profile(self, workload: Workload, threads: int, seconds: float) -> list[dict[str, Any]]:
        profiling = dataclasses.replace(self, flags=(*self.flags, "--profile"))
        return list(profiling.time(workload, threads, seconds)["kernels"])

    def library_megabytes(self, workload: Workload, threads: int) -> float:
        """What the model holds once compiled, in a process that has not run the compiler."""
        with tempfile.TemporaryDirectory() as folder:
            library = Path(folder, "model.so")
            self._execute(["compile", str(workload.model), "-o", str(library)])
            compiled = dataclasses.replace(workload, model=library)
            return float(self.time(compiled, threads, seconds=0.1)["loaded_mb"])

    def _execute(self, arguments: list[str]) -> str:
        # NumPy's own OpenBLAS would start threads that spin beside the side being timed.
        idle_blas = {} if self.name.startswith("openblas") else {"OPENBLAS_NUM_THREADS": "1"}
        result = subprocess.run(
            [*self.program, *arguments, *self.flags],
            env=os.environ | idle_blas | self.environment,
            capture_output=True,
            text=True,
        )
        if result.returncode != 0:
            raise BenchmarkError(
                f"`{self._describe(arguments)}` exited with status {result.returncode}:\n"
                + result.stderr.rstrip()
            )
        return result.stdout

    def _describe(self, arguments: list[str]) -> str:
        """The command less this machine's folders, so that a result file can be published."""
        words = [f"{name}={value}" for name, value in self.environment.items()]
        for word in [*self.program, *arguments, *self.flags]:
            name, equals, value = word.rpartition("=")
            words.append(name + equals + Path(value).name)
        return shlex.join(words)


def _input_flags(workload: Workload) -> list[str]:
    return [
        word for name, path in workload.inputs.items() for word in ("--input", f"{name}={path}")
    ]


def weft(executable: Path, workload: Workload, cpu: str | None = None) -> Side:
    flags = ("--target", "opencl", "--device", "0") if workload.is_opencl else ()
    return Side(WEFT, (str(executable),), flags=(*flags, "--cpu", cpu) if cpu else flags)


def peers(workload: Workload) -> list[Side]:
    """The first is the one whose outputs the others must match."""
    if workload.name in kernels.SIZES:
        return [Side("clang", (*_PEER, "clang"))]
    if workload.is_opencl:
        return [Side("clblast", (*_PEER, "clblast"))]
    is_onnx = workload.model.suffix == ".onnx"
    sides = [Side(ONNX_RUNTIME, (*_PEER, ONNX_RUNTIME))] if is_onnx else []
    if workload.name in TIMED:
        # OpenVINO reports its use to Intel unless it finds itself in CI.
        sides.append(Side("openvino", (*_PEER, "openvino"), {"CI": "true"}))
    if workload.is_matmul:
        core = _OPENBLAS_CORES.get(host.vector_extension() or "")
        environment = {"OPENBLAS_CORETYPE": core} if core else {}
        sides += [Side(name, (*_PEER, name), environment) for name in peer.find_openblas()]
    return sides


def other_compilers(folder: Path) -> list[Side]:
    return [
        Side(name, (*_PEER, name), flags=("--compiled", str(compilers.artifact(name, folder))))
        for name in compilers.RUNTIMES
    ]
