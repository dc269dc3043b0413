"""What a result file holds, whichever format it came in."""

import dataclasses
import datetime

from benchmarks import intervals

WEFT = "weft"


@dataclasses.dataclass(frozen=True)
class Side:
    median_ms: float | None  # None when there are only counters.
    spread: float | None  # The range of the rounds over the median. None when not measured.
    counters: dict[str, float]
    command: str | None = None
    version: str | None = None
    rounds_ms: tuple[float, ...] = ()


@dataclasses.dataclass(frozen=True)
class Entry:
    """Every side's figures for one workload, at one size and thread count."""

    workload: str
    threads: int
    size: int | None
    unit: str | None  # Set exactly when size is.
    sides: dict[str, Side]

    @property
    def key(self) -> tuple[str, int, str | None, int | None]:
        return self.workload, self.threads, self.unit, self.size

    @property
    def weft_ms(self) -> float | None:
        return self.times().get(WEFT)

    def times(self) -> dict[str, float]:
        return {name: side.median_ms for name, side in self.sides.items() if side.median_ms}

    def interval(self, peer: str) -> intervals.Ratio | None:
        return intervals.paired_ratio(self.sides[peer].rounds_ms, self.sides[WEFT].rounds_ms)

    def ratios(self) -> dict[str, float]:
        """Each peer's time over Weft's, fastest peer first."""
        times = self.times()
        weft = times.pop(WEFT, None)
        if weft is None:
            return {}
        return {
            name: paired.value if (paired := self.interval(name)) else times[name] / weft
            for name in sorted(times, key=times.__getitem__)
        }

    def fastest_peer(self) -> str | None:
        return next(iter(self.ratios()), None)


@dataclasses.dataclass(frozen=True)
class Run:
    """One result file."""

    file: str = dataclasses.field(compare=False)
    date: datetime.datetime  # In UTC.
    command: str | None
    commit: str | None
    hardware: dict[str, str]
    entries: list[Entry]

    def has_hardware_of(self, other: "Run") -> bool:
        # An upgrade of the operating system leaves the machine the same.
        mine, theirs = ({**run.hardware, "system": ""} for run in (self, other))
        return len(mine) > 1 and mine == theirs
