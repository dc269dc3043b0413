"""Tries an installed Weft as a new user would, in a folder with README.md and examples/digits."""

import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

MODEL, IMAGE = "examples/digits/digits.onnx", "examples/digits/seven.npy"


def run(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, *arguments], text=True)


def expect(actual: object, expected: object, what: str) -> None:
    if actual != expected:
        sys.exit(f"{what} gave {actual!r}, and not {expected!r}")


def main() -> None:
    command = str(Path(sys.executable).with_name("weft"))
    version = importlib.metadata.version("weft")
    expect(run(command, "--version"), f"weft {version}\n", "weft --version")
    expect(run("-c", "import weft; print(weft.__version__)"), f"{version}\n", "weft.__version__")
    entry_points = importlib.metadata.entry_points(group="torch_dynamo_backends")
    expect(entry_points.names, {"weft"}, "the list of PyTorch's back ends")

    example = re.findall(r"```python\n(.*?)```", Path("README.md").read_text(), re.DOTALL)[0]
    for start in ("first", "cached"):
        expect(run("-c", example), "7\n", f"the {start} run of the README's example")

    run(command, "compile", MODEL, "-o", "digits.a")
    run(command, "compile", MODEL, "-o", "arm.so", "--cpu", "cortex-a76")
    run(command, "compile", MODEL, "-o", "digits.so")
    run(command, "run", "digits.so", "--input", f"image={IMAGE}", "--output-dir", "out")
    expect(np.load("out/probabilities.npy").argmax(), 7, "the compiled library")
    print(f"passed on Python {sys.version.split()[0]}")


if __name__ == "__main__":
    main()
