"""Times the start of a program on Weft and on ONNX Runtime: `./dev bench --start [FILE...]`.

A start is the import of the engine and the making of a session for each of the program's models,
in a new process that has imported NumPy. The files are in the page cache.
"""

import argparse
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import host
from benchmarks.models import catalog

START = """
import importlib, sys, time, numpy
began = time.perf_counter()
engine = importlib.import_module(sys.argv[1])
sessions = [engine.InferenceSession(path) for path in sys.argv[2:]]
print(time.perf_counter() - began)
"""
MINILM = "Xenova/all-MiniLM-L6-v2"


def bundled_models(package: str) -> list[Path]:
    spec = importlib.util.find_spec(package)
    assert spec is not None and spec.origin is not None
    return sorted(Path(spec.origin).parent.rglob("*.onnx"))


def usual_programs() -> dict[str, list[Path]]:
    catalog.to_export([MINILM])
    return {
        "faster-whisper's voice detector": bundled_models("faster_whisper"),
        "RapidOCR's three models": bundled_models("rapidocr"),
        "MiniLM": [catalog.cached_path(MINILM)],
    }


def seconds_to_start(engine: str, files: list[Path], scratch: str) -> float:
    # An installed package has its bytecode, which the checkout must not be left with.
    changes = {"XDG_CACHE_HOME": scratch, "PYTHONPYCACHEPREFIX": scratch}
    changes |= {"ORT_DISABLE_TELEMETRY": "1", "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-P", "-c", START, engine, *map(str, files)]
    return float(subprocess.check_output(command, env=os.environ | changes))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --start", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="models to time as well")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    programs = usual_programs() | {file.name: [file] for file in arguments.files}
    print(f"{host.describe()}\n")
    print("| program | Weft's first start | Weft from its cache | ONNX Runtime |")
    print("|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        engines = ("weft.onnxruntime", "onnxruntime")
        for engine in engines:
            seconds_to_start(engine, [], scratch)
        for name, files in programs.items():
            first = seconds_to_start(engines[0], files, scratch)
            rounds = [
                [seconds_to_start(engine, files, scratch) for engine in engines]
                for _ in range(arguments.rounds)
            ]
            cached, peer = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name} | {first:.2f} | {cached:.3f} | {peer:.3f} |", flush=True)


if __name__ == "__main__":
    main()
