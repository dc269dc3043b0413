"""Times `weft opt` beside `mlir-opt`, from start to exit, on text that names every value."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks import results


def write_chains(folder: Path, size: int) -> tuple[Path, Path]:
    """Writes `((x + y) * y + y) * y ...` in both languages."""
    weft, mlir = folder / "chain.weft", folder / "chain.mlir"
    lets = (f"  let v{i + 1} = v{i} {'+*'[i % 2]} y\n" for i in range(size))
    weft.write_text(f"kernel @f(v0: i32, y: i32) -> i32 {{\n{''.join(lets)}  return v{size}\n}}\n")
    ops = (f"  %v{i + 1} = arith.{('addi', 'muli')[i % 2]} %v{i}, %y : i32\n" for i in range(size))
    mlir.write_text(
        f"func.func @f(%v0: i32, %y: i32) -> i32 {{\n{''.join(ops)}  return %v{size} : i32\n}}\n"
    )
    return weft, mlir


def seconds(command: list[str | Path]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=results.positive, default=500_000)
    parser.add_argument("--rounds", type=results.positive, default=3)
    parser.add_argument("--weft", type=Path, default=results.ROOT / "bazel-bin/weft")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        weft, mlir = write_chains(Path(folder), options.size)
        for title, weft_flags, mlir_flags in [
            ("no pass", [], []),
            ("canonicalize", ["--passes", "canonicalize"], ["--canonicalize"]),
        ]:
            rounds = [
                (
                    seconds([options.weft, "opt", weft, *weft_flags]),
                    seconds(["mlir-opt-22", mlir, *mlir_flags]),
                )
                for _ in range(options.rounds)
            ]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            print(f"{title:14}weft {ours:.2f} s  mlir {theirs:.2f} s  {theirs / ours:.2f}x")


if __name__ == "__main__":
    main()
