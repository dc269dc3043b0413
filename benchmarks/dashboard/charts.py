"""Chooses what a workload's growth and trend charts show."""

import math

from benchmarks.dashboard import labels, plot
from benchmarks.dashboard.history import Point, Workload
from benchmarks.dashboard.markup import Markup
from benchmarks.dashboard.results import WEFT

# style.css has this many, after Weft's.
OTHER_COLOURS = 5


def _growth_lines(workload: Workload) -> list[plot.Line]:
    dots: dict[str, list[plot.Dot]] = {}
    for point in workload.latest:
        if size := point.entry.size:
            for name, time in point.entry.times().items():
                tip = f"{name} at {size:,}: {labels.duration(time / size)}"
                dots.setdefault(name, []).append(plot.Dot(math.log(size), time / size, tip))
    if all(len(each) < 2 for each in dots.values()):
        return []
    peers = sorted(dots.keys() - {WEFT})
    colours = {name: 1 + i % OTHER_COLOURS for i, name in enumerate(peers)}
    return [plot.Line(name, colours.get(name, 0), each) for name, each in dots.items()]


def growth_thumbnail(workload: Workload) -> Markup | None:
    lines = _growth_lines(workload)
    return plot.thumbnail(lines) if lines else None


def growth(workload: Workload) -> Markup | None:
    lines = _growth_lines(workload)
    if not lines:
        return None
    sizes = {math.log(p.entry.size or 1): labels.size(p.entry) for p in workload.latest}
    return plot.chart(f"Time per {workload.unit}, by size", lines, sizes, labels.duration)


def _trend_dot(point: Point, value: float) -> plot.Dot:
    tip = f"{labels.date(point.run)} {point.run.commit or ''}"
    tip += f": {labels.change(point.change)}" if point.change else ""
    return plot.Dot(point.run.date.timestamp(), value, tip, point.regressed)


def trend(workload: Workload) -> Markup | None:
    """Plots times if all runs share their hardware, and otherwise ratios to one peer."""
    points = [point for each in workload.histories for point in each]
    newest = max(points, key=lambda point: point.run.date)
    alike = [point.run.has_hardware_of(newest.run) for point in points]
    shared = {name: sum(name in p.entry.ratios() for p in points) for name in newest.entry.ratios()}
    peer = None if all(alike) else max(shared, key=shared.__getitem__, default=None)

    lines = []
    for i, each in enumerate(reversed(workload.histories)):
        dots = []
        for point in each:
            entry = point.entry
            if peer is not None and peer in entry.ratios():
                dots.append(_trend_dot(point, entry.ratios()[peer]))
            elif peer is None and entry.weft_ms and point.run.has_hardware_of(newest.run):
                dots.append(_trend_dot(point, entry.weft_ms / (entry.size or 1)))
        if len(dots) > 1:
            name = labels.size(each[0].entry) if workload.unit else WEFT
            lines.append(plot.Line(name, i % (OTHER_COLOURS + 1), dots))
    if not lines:
        return None

    one_day = len({point.run.date.date() for point in points}) == 1
    dates = {p.run.date.timestamp(): f"{p.run.date:{'%H:%M' if one_day else '%F'}}" for p in points}
    if peer is not None:
        return plot.chart(f"Speed ratio to {peer}, by date", lines, dates, labels.ratio)
    per = f" per {workload.unit}" if workload.unit else ""
    return plot.chart(f"Weft's time{per}, by date", lines, dates, labels.duration)
