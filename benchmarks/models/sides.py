"""Starts Weft or a peer in a new process, to compute a workload's outputs or to time it."""

import contextlib
import dataclasses
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import urllib.parse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks import host
from benchmarks.models import compilers, kernels, peer
from benchmarks.models.workloads import TIMED, Workload
from benchmarks.results import WEFT, BenchmarkError, Json

ONNX_RUNTIME = "onnxruntime"
# Weft, compiled for the very shapes of the inputs.
FIXED = "weft-fixed"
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

    def time(self, workload: Workload, threads: int, seconds: float) -> Json:
        """Returns the side's JSON report, with the command that gave it."""
        with self.turns(workload, threads, seconds) as (first, _):
            return first

    @contextlib.contextmanager
    def turns(
        self, workload: Workload, threads: int, seconds: float
    ) -> Iterator[tuple[Json, Callable[[], Json]]]:
        """Keeps a process waiting. Gives its first report, and a function that asks for another."""
        arguments = ["bench", str(workload.model), *_input_flags(workload), "--turns"]
        arguments += ["--json"] if self.name in (WEFT, FIXED) else []
        arguments += ["--threads", str(threads), "--seconds", str(seconds)]
        with (
            tempfile.TemporaryFile("w+") as errors,
            subprocess.Popen(
                [*self.program, *arguments, *self.flags],
                env=self._whole_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            ) as process,
        ):

            def report() -> Json:
                assert process.stdout is not None
                if line := process.stdout.readline():
                    return {
                        **json.loads(line),
                        **self.figures,
                        "command": self._describe(arguments),
                    }
                errors.seek(0)
                raise self._failure(arguments, process.wait(), errors.read())

            def turn() -> Json:
                print(file=process.stdin, flush=True)
                return report()

            yield report(), turn

    def profile(self, workload: Workload, threads: int, seconds: float) -> Json:
        profiling = dataclasses.replace(self, flags=(*self.flags, "--profile"))
        return profiling.time(workload, threads, seconds)

    def with_fixed_shapes(self, workload: Workload) -> "Side":
        shapes = [
            f"--shape={name}={','.join(map(str, np.load(path).shape))}"
            for name, path in workload.inputs.items()
        ]
        return dataclasses.replace(self, name=FIXED, flags=(*self.flags, *shapes))

    def library_megabytes(self, workload: Workload, threads: int) -> float:
        """What the model holds once compiled, in a process that has not run the compiler."""
        with tempfile.TemporaryDirectory() as folder:
            library = Path(folder, "model.so")
            self._execute(["compile", str(workload.model), "-o", str(library)])
            compiled = dataclasses.replace(workload, model=library)
            return float(self.time(compiled, threads, seconds=0.1)["loaded_mb"])

    def _whole_environment(self) -> dict[str, str]:
        # NumPy's own OpenBLAS would start threads that spin beside the side being timed.
        idle_blas = {} if self.name.startswith("openblas") else {"OPENBLAS_NUM_THREADS": "1"}
        return os.environ | idle_blas | self.environment

    def _execute(self, arguments: list[str]) -> str:
        result = subprocess.run(
            [*self.program, *arguments, *self.flags],
            env=self._whole_environment(),
            capture_output=True,
            text=True,
        )
        if result.returncode != 0:
            raise self._failure(arguments, result.returncode, result.stderr)
        return result.stdout

    def _failure(self, arguments: list[str], status: int, errors: str) -> BenchmarkError:
        return BenchmarkError(
            f"`{self._describe(arguments)}` exited with status {status}:\n{errors.rstrip()}"
        )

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
