"""What every benchmark command shares: taking turns, summarizing rounds, and the result file."""

import argparse
import datetime
import json
import shlex
import statistics
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from benchmarks import host, intervals

ROOT = Path(__file__).resolve().parents[1]
WEFT = "weft"

Json = dict[str, Any]
T = TypeVar("T")


class BenchmarkError(Exception):
    """A side failed or gave a wrong answer, so there is no time to report."""


def in_turn(sides: Sequence[T], round_number: int) -> Sequence[T]:
    """Reversing the order keeps a drift in the machine's speed from favouring one side."""
    return sides[::-1] if round_number % 2 else sides


def summarize(reports: list[Json]) -> Json:
    """One side's rounds on one workload. The times are None if the rounds have none."""
    medians = [report["median_ms"] for report in reports if "median_ms" in report]
    median = statistics.median(medians) if medians else None
    return {
        "median_ms": median,
        "spread": (max(medians) - min(medians)) / median if median else None,
        "min_ms": min((report["min_ms"] for report in reports if "min_ms" in report), default=None),
        "round_medians_ms": medians,
        "command": reports[0]["command"],
        "version": reports[0].get("version"),
    }


def entry(workload: str, threads: int, sides: dict[str, Json]) -> Json:
    """Compares Weft with the fastest of its peers, where both were timed."""
    times = {name: side["median_ms"] for name, side in sides.items() if side["median_ms"]}
    own = times.pop(WEFT, None)
    fastest = min(times, key=times.__getitem__, default=None)
    ratio = times[fastest] / own if fastest and own else None
    paired = None
    if fastest and own:
        paired = intervals.paired_ratio(*(sides[n]["round_medians_ms"] for n in (fastest, WEFT)))
    return {
        "workload": workload,
        "threads": threads,
        "fastest_peer": fastest,
        "speed_ratio": paired.value if paired else ratio,
        "speed_ratio_interval": [paired.low, paired.high] if paired else None,
        "sides": sides,
    }


def write(path: Path, command: list[str], entries: list[Json]) -> None:
    commit = subprocess.getoutput(
        f"git -C {shlex.quote(str(ROOT))} describe --always --dirty 2>/dev/null"
    )
    document = {
        "command": shlex.join(command),
        "commit": commit or None,
        "date": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "hardware": host.describe(),
        "results": entries,
    }
    path.write_text(json.dumps(document, indent=2) + "\n")


def positive(text: str) -> int:
    """The type of an option that counts."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def output_file(text: str) -> Path:
    """The type of `--out`, which is checked before minutes are spent on timing."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a file in a folder that exists")
    return path
