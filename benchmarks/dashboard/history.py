"""Lines up runs by workload and date, and judges which differences exceed the noise."""

import dataclasses
from typing import Literal

from benchmarks.dashboard.results import WEFT, Entry, Run

# Stands in for the spread of a side that was timed once.
ASSUMED_SPREAD = 0.10
# A few rounds can agree closely by chance.
LEAST_NOISE = 0.02

Verdict = Literal["faster", "level", "slower"]


@dataclasses.dataclass(frozen=True)
class Change:
    """How Weft's time moved since an earlier run."""

    since: Run
    factor: float  # Above 1, Weft takes longer.
    noise: float
    peer: str | None  # Whose time Weft's was divided by, if anyone's.

    @property
    def verdict(self) -> Verdict:
        return _judge(self.factor, self.noise)


@dataclasses.dataclass(frozen=True)
class Point:
    run: Run
    entry: Entry
    change: Change | None  # None when no earlier run is comparable.

    @property
    def regressed(self) -> bool:
        return self.change is not None and self.change.verdict == "slower"


@dataclasses.dataclass(frozen=True)
class Workload:
    """One workload on one thread count."""

    name: str
    threads: int
    unit: str | None
    histories: list[list[Point]]  # By size, then by date.

    @property
    def latest(self) -> list[Point]:
        return [points[-1] for points in self.histories]


def _judge(time_factor: float, noise: float) -> Verdict:
    if time_factor > 1 + noise:
        return "slower"
    return "faster" if 1 / time_factor > 1 + noise else "level"


def _noise(entry: Entry, *names: str) -> float:
    spreads = [entry.sides[name].spread for name in names]
    return max(LEAST_NOISE, sum(ASSUMED_SPREAD if each is None else each for each in spreads))


def standing(entry: Entry, peer: str) -> Verdict:
    """How Weft compares with a peer in the same run."""
    if interval := entry.interval(peer):
        return "faster" if interval.low > 1 else "slower" if interval.high < 1 else "level"
    # One round cannot tell a difference from noise.
    if entry.sides[WEFT].spread is None or entry.sides[peer].spread is None:
        return "level"
    return _judge(1 / entry.ratios()[peer], max(_noise(entry, WEFT), _noise(entry, peer)))


def _compare(before: Point, run: Run, entry: Entry) -> Change | None:
    old = before.entry
    if old.weft_ms is None or entry.weft_ms is None:
        return None
    peer = next((name for name in entry.ratios() if name in old.ratios()), None)
    ratio_factor = 1.0 if peer is None else old.ratios()[peer] / entry.ratios()[peer]
    if run.has_hardware_of(before.run):
        noise = max(_noise(old, WEFT), _noise(entry, WEFT))
        by_time = Change(before.run, entry.weft_ms / old.weft_ms, noise, None)
        # When the peer moved with Weft, it was the host's speed that changed.
        if peer is not None and by_time.verdict != "level" == _judge(ratio_factor, noise):
            return Change(before.run, ratio_factor, noise, peer)
        return by_time
    if peer is None:
        return None
    noise = max(_noise(old, WEFT, peer), _noise(entry, WEFT, peer))
    return Change(before.run, ratio_factor, noise, peer)


def _change(earlier: list[Point], run: Run, entry: Entry) -> Change | None:
    """Compares with the newest run on like hardware, or else the newest that shares a peer."""
    candidates = sorted(earlier, key=lambda point: run.has_hardware_of(point.run))[::-1]
    return next(filter(None, (_compare(point, run, entry) for point in candidates)), None)


def collect(runs: list[Run]) -> list[Workload]:
    """Takes runs from oldest to newest, and keeps workloads in the order that they appear."""
    found: dict[tuple[str, int, str | None], dict[int, list[Point]]] = {}
    for run in runs:
        for entry in run.entries:
            sizes = found.setdefault((entry.workload, entry.threads, entry.unit), {})
            points = sizes.setdefault(entry.size or 0, [])
            points.append(Point(run, entry, _change(points, run, entry)))
    return [
        Workload(*key, histories=[sizes[size] for size in sorted(sizes)])
        for key, sizes in found.items()
    ]
