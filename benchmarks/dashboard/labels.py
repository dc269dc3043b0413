"""Writes figures for people to read."""

from benchmarks.dashboard.history import Change
from benchmarks.dashboard.results import Entry, Run

NONE = "\N{EN DASH}"
TIMES = "\N{MULTIPLICATION SIGN}"


def _scaled(value: float, units: dict[str, float]) -> str:
    value = float(f"{value:.3g}")
    unit = next((unit for unit in units if abs(value) >= units[unit]), list(units)[-1])
    return f"{value / units[unit]:.6g}{unit}"


def number(value: float) -> str:
    return _scaled(value, {"G": 1e9, "M": 1e6, "k": 1e3, "": 1})


def duration(milliseconds: float) -> str:
    return _scaled(milliseconds, {" s": 1e3, " ms": 1, " µs": 1e-3, " ns": 1e-6})


def ratio(value: float) -> str:
    return (f"{value:.2f}" if 0.1 <= value < 10 else number(value)) + TIMES


def spread(value: float | None) -> str:
    return NONE if value is None else f"{value:.1%}"


def counters(values: dict[str, float]) -> str:
    return ", ".join(f"{label}: {number(value)}" for label, value in values.items())


def size(entry: Entry) -> str:
    return NONE if entry.size is None else number(entry.size)


def date(run: Run) -> str:
    return f"{run.date:%Y-%m-%d %H:%M}"


def change(value: Change) -> str:
    basis = "in time" if value.peer is None else f"against {value.peer}"
    return f"{value.factor - 1:+.0%} {basis} (noise {value.noise:.0%})"
