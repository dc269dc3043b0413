"""Reads Google Benchmark's JSON. Every benchmark in it counts as Weft's."""

import json
import math
import re
import statistics

from benchmarks.dashboard.fields import Field, InputError
from benchmarks.dashboard.results import WEFT, Entry, Run, Side

_MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3}
# The library puts counters beside these numbers of its own.
_NOT_COUNTERS = {
    "cpu_time",
    "family_index",
    "iterations",
    "per_family_instance_index",
    "real_time",
    "repetition_index",
    "repetitions",
    "threads",
}
_SETTING = re.compile(
    r"/((iterations|repeats|threads|min_time|min_warmup_time):[^/]*"
    r"|(real|manual|process)_time)(?=/|$)"
)
_SIZED = re.compile(r"(.+)/([1-9][0-9]{0,17})")


def _milliseconds(row: Field) -> float:
    unit = row["time_unit"].text()
    if unit not in _MILLISECONDS:
        row["time_unit"].refuse(f"one of {', '.join(_MILLISECONDS)}")
    return row["real_time"].time() * _MILLISECONDS[unit]


def _counters(rows: list[Field]) -> dict[str, float]:
    samples: dict[str, list[float]] = {}
    for row in rows:
        for name, field in row.members().items():
            if isinstance(field.value, float) and not math.isfinite(field.value):
                continue
            if name not in _NOT_COUNTERS and type(field.value) in (int, float):
                samples.setdefault(name, []).append(field.number())
    return {name: statistics.median(values) for name, values in samples.items()}


def _entry(name: str, rows: list[Field]) -> Entry:
    # With --benchmark_report_aggregates_only, the median is all there is.
    rows = [row for row in rows if not row["aggregate_name"]] or rows
    times = [_milliseconds(row) for row in rows]
    median = statistics.median(times)
    spread = (max(times) - min(times)) / median if len(times) > 1 else None
    name = _SETTING.sub("", name)
    sized = _SIZED.fullmatch(name)
    return Entry(
        workload=sized[1] if sized else name,
        threads=rows[0]["threads"].count() if rows[0]["threads"] else 1,
        size=int(sized[2]) if sized else None,
        unit="item" if sized else None,
        sides={WEFT: Side(median, spread, _counters(rows))},
    )


def _hardware(context: Field) -> dict[str, str]:
    # The clock rate is left out, since it varies between runs on one machine.
    names = [name for name in ("host_name", "num_cpus") if context[name]]
    hardware = {name: str(context[name].value) for name in names}
    for cache in context["caches"].elements() if context["caches"] else []:
        name = f"L{cache['level'].count()} {cache['type'].text().lower()} cache"
        hardware[name] = f"{cache['size'].number() / 1024:,.0f} KiB"
    return hardware


def read(file: str, document: Field) -> Run:
    rows: dict[str, list[Field]] = {}
    for row in document["benchmarks"].elements():
        name = (row["run_name"] or row["name"]).text()
        if row["error_occurred"].value:
            cause = json.dumps(row["error_message"].value)
            raise InputError(f"the benchmark {json.dumps(name)} failed with {cause}")
        if not row["skipped"].value and row["aggregate_name"].value in (None, "median"):
            rows.setdefault(name, []).append(row)
    context = document["context"]
    return Run(
        file=file,
        date=context["date"].date(),
        command=context["executable"].optional_text(),
        commit=context["commit"].optional_text(),
        hardware=_hardware(context),
        entries=[_entry(name, group) for name, group in rows.items()],
    )
