"""Draws line charts as inline SVG, with a logarithmic vertical axis."""

import dataclasses
import math
from collections.abc import Callable

from benchmarks.dashboard.markup import Markup, tag

WIDTH, HEIGHT = 500, 190
LEFT, RIGHT, TOP, BOTTOM = 62, 44, 10, 24
# The least distance between labels on the horizontal axis.
LABEL_GAP = 72


@dataclasses.dataclass(frozen=True)
class Dot:
    x: float
    y: float
    tip: str
    regressed: bool = False


@dataclasses.dataclass(frozen=True)
class Line:
    name: str
    colour: int  # Selects a class of style.css.
    dots: list[Dot]


def _scale(values: list[float], start: float, end: float) -> Callable[[float], float]:
    low, span = min(values), max(values) - min(values)
    return lambda value: round(start + (end - start) * ((value - low) / span if span else 0.5), 1)


def _ticks(values: list[float]) -> list[float]:
    """Round numbers that enclose the values."""
    low, high = min(values) / 1.05, max(values) * 1.05
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    steps = (1, 1.5, 2, 3, 5, 7) if high < 4 * low else (1, 2, 5) if high < 40 * low else (1,)
    ticks = [step * 10.0**power for power in powers for step in steps]
    first, last = max(t for t in ticks if t <= low), min(t for t in ticks if t >= high)
    return [tick for tick in ticks if first <= tick <= last]


def _path(line: Line, x: Callable[[float], float], y: Callable[[float], float]) -> Markup:
    return tag("polyline", points=" ".join(f"{x(d.x)},{y(math.log(d.y))}" for d in line.dots))


def thumbnail(lines: list[Line]) -> Markup:
    """The lines alone, small enough for a row."""
    dots = [dot for line in lines for dot in line.dots]
    logs = [math.log(dot.y) for dot in dots]
    # Spanning at least a factor of four keeps noise from looking like growth.
    middle = (min(logs) + max(logs)) / 2
    x = _scale([dot.x for dot in dots], 2, 78)
    y = _scale([*logs, middle - math.log(2), middle + math.log(2)], 22, 2)
    paths = [tag(f"g.colour{line.colour}", _path(line, x, y)) for line in lines]
    return tag("svg.thumbnail", paths, viewBox="0 0 80 24")


def chart(
    title: str, lines: list[Line], x_labels: dict[float, str], y_label: Callable[[float], str]
) -> Markup:
    ticks = _ticks([dot.y for line in lines for dot in line.dots])
    x = _scale(list(x_labels), LEFT + 12, WIDTH - RIGHT)
    y = _scale([math.log(tick) for tick in ticks], HEIGHT - BOTTOM, TOP)
    parts = []
    for tick in ticks[:: math.ceil(len(ticks) / 8)]:
        at = y(math.log(tick))
        parts.append(tag("line", x1=LEFT, x2=WIDTH - RIGHT + 12, y1=at, y2=at))
        parts.append(tag("text.y", y_label(tick), x=LEFT - 6, y=at + 4))
    taken = math.inf
    for value in sorted(x_labels, reverse=True):
        if taken - x(value) >= LABEL_GAP:
            taken = x(value)
            parts.append(tag("text.x", x_labels[value], x=taken, y=HEIGHT - 6))
    for line in lines:
        circles = [
            tag(
                "circle.regressed" if dot.regressed else "circle",
                tag("title", dot.tip),
                cx=x(dot.x),
                cy=y(math.log(dot.y)),
                r=5.5 if dot.regressed else 3,
            )
            for dot in line.dots
        ]
        parts.append(tag(f"g.colour{line.colour}", _path(line, x, y), circles))
    legend = [tag(f"span.key.colour{line.colour}", line.name) for line in lines]
    if any(dot.regressed for line in lines for dot in line.dots):
        legend.append(tag("span.key.regressed", "regression"))
    return tag(
        "figure",
        tag("figcaption", tag("b", title), legend),
        tag("svg", parts, viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", **{"aria-label": title}),
    )
