"""Reads the result files that Weft's benchmark commands write."""

from benchmarks.dashboard.fields import Field
from benchmarks.dashboard.results import WEFT, Entry, Run, Side

_FIGURES = {"compile_s": "compile (s)", "peak_rss_mb": "peak (MB)", "loaded_mb": "loaded (MB)"}


def _side(side: Field) -> Side:
    counters = side["counters"].members() if side["counters"] else {}
    counters |= {label: side[name] for name, label in _FIGURES.items() if side[name]}
    if not side["median_ms"] and not counters:
        side["median_ms"].refuse("a number in a side with no counters")
    # One round has a range of 0, which says nothing about the noise.
    rounds = side["round_medians_ms"]
    has_spread = side["spread"] and not (rounds and len(rounds.elements()) == 1)
    return Side(
        median_ms=side["median_ms"].time() if side["median_ms"] else None,
        spread=side["spread"].number(0, "a number, 0 or more") if has_spread else None,
        counters={label: value.number() for label, value in counters.items()},
        command=side["command"].optional_text(),
        version=side["version"].optional_text(),
        rounds_ms=tuple(each.time() for each in rounds.elements()) if rounds else (),
    )


def _entry(entry: Field) -> Entry:
    sides = entry["sides"].members()
    if not sides:
        entry["sides"].refuse("an object with at least one side")
    return Entry(
        workload=entry["workload"].text(),
        threads=entry["threads"].count(),
        size=entry["size"].count() if entry["size"] else None,
        unit=entry["unit"].text() if entry["size"] else None,
        sides={name: _side(sides[name]) for name in sorted(sides, key=lambda name: name != WEFT)},
    )


def read(file: str, document: Field) -> Run:
    hardware = document["hardware"].members()
    return Run(
        file=file,
        date=document["date"].date(),
        command=document["command"].optional_text(),
        commit=document["commit"].optional_text(),
        hardware={name: str(field.value) for name, field in hardware.items() if field},
        entries=[_entry(entry) for entry in document["results"].elements()],
    )
