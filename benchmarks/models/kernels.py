"""The written kernels of examples/kernels/, at the sizes at which they are timed."""

import dataclasses
import re
import subprocess
from pathlib import Path

from benchmarks.results import ROOT

COMPILER = "clang-22"
FLAGS = ("-O3", "-march=native", "-ffp-contract=fast")

# Neither side is told these when it compiles.
SIZES = {
    "gemm": {"m": 500, "p": 600, "n": 550},
    "2mm": {"m": 400, "p": 550, "q": 450, "n": 600},
    "atax": {"m": 1900, "n": 2100},
    "mvt": {"n": 2000},
    "syrk": {"n": 600, "m": 500},
    "trmm": {"m": 500, "n": 600},
    "jacobi-2d": {"n": 650},
    "seidel-2d": {"n": 500},
    "blur": {"h": 1080, "w": 1920},
    "covariance": {"n": 700, "m": 600},
}


@dataclasses.dataclass(frozen=True)
class Signature:
    function: str
    shapes: dict[str, tuple[int, ...]]
    mutable: list[str]


def source(name: str) -> Path:
    return ROOT / "examples/kernels" / f"{name}.weft"


def signature(name: str) -> Signature:
    text = source(name).read_text()
    ((function, parameters),) = re.findall(r"^kernel @(\w+)\((.*)\) \{", text, re.MULTILINE)
    buffers = re.findall(r"(\w+): (mut )?f32\[(.*?)\]", parameters)
    return Signature(
        function,
        {buffer: tuple(SIZES[name][d] for d in dims.split(", ")) for buffer, _, dims in buffers},
        [buffer for buffer, is_mutable, _ in buffers if is_mutable],
    )


def compile_c(source_name: str, library: Path, *flags: str) -> None:
    command = [COMPILER, *FLAGS, *flags, "-shared", "-fPIC", "-o", str(library)]
    subprocess.run([*command, str(ROOT / "benchmarks/models" / source_name)], check=True)
