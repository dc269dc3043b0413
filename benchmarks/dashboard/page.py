"""Assembles the page."""

import collections
import itertools
import string
from pathlib import Path

from benchmarks.dashboard import history, labels, rows
from benchmarks.dashboard.history import Workload
from benchmarks.dashboard.markup import Content, Markup, join, table, tag
from benchmarks.dashboard.results import Run

_FOLDER = Path(__file__).parent

# Workloads by the id of their element. Ids are numbered, so that no name ends up in a link.
Anchored = dict[str, Workload]


def _tiles(workloads: list[Workload]) -> Content:
    points = [point for workload in workloads for point in workload.latest]
    counts = collections.Counter(
        history.standing(point.entry, peer)
        for point in points
        if (peer := point.entry.fastest_peer()) is not None
    )
    tiles = [
        ("faster", counts["faster"], "faster than every peer"),
        ("level", counts["level"], "level, or not known to differ"),
        ("slower", counts["slower"], "slower than a peer"),
        ("alone", len(points) - counts.total(), "with no ratio"),
    ]
    if any(point.change for point in points):
        tiles.append(("regressed", sum(p.regressed for p in points), "regressed in the newest run"))
    return [
        tag(f"div.tile.{kind if count else 'zero'}", tag("b", str(count)), text)
        for kind, count, text in tiles
    ]


def _regressions(workloads: Anchored) -> Markup | None:
    found = [
        (point.change, point, anchor)
        for anchor, workload in workloads.items()
        for point in workload.latest
        if point.change and point.regressed
    ]
    if not found:
        return None
    lines = [
        tag(
            "tr",
            tag("td", tag("a", rows.name(workloads[anchor]), href=f"#{anchor}")),
            tag("td.number", labels.size(point.entry)),
            tag("td", tag("span.change.slower", labels.change(change))),
            [
                tag("td", labels.date(r), tag("small", " ", r.commit))
                for r in (change.since, point.run)
            ],
        )
        for change, point, anchor in sorted(found, key=lambda each: -each[0].factor)
    ]
    listing = table(["workload", ">size", "change", "from", "to"], lines)
    return tag("section", tag("h2", "Regressions"), tag("div.card", listing), id="regressions")


def _results(workloads: Anchored, sized: bool) -> Markup | None:
    def family(anchor: str) -> str:
        return workloads[anchor].name.partition("/")[0] if sized else ""

    anchors = [anchor for anchor, each in workloads.items() if (each.unit is not None) == sized]
    if not anchors:
        return None
    families = list(dict.fromkeys(map(family, anchors)))
    anchors.sort(key=lambda anchor: families.index(family(anchor)))
    groups = [
        tag("div.family", (rows.row(workloads[anchor], anchor) for anchor in group))
        for _, group in itertools.groupby(anchors, family)
    ]
    note = tag("small", " times are at the largest size")
    title = ["Growth with size", note] if sized else ["Fixed workloads"]
    selector = "div.results" if sized else "div.results.fixed"
    return tag("section", tag("h2", title), tag(selector, rows.heading(sized), groups))


def _run(run: Run) -> Markup:
    facts = {"command": tag("code", run.command), "commit": run.commit or "unknown"}
    pairs = [*facts.items(), *run.hardware.items()]
    return tag(
        "div.card.run",
        tag("h3", run.file, tag("small", f" {labels.date(run)} UTC")),
        tag("dl", ([tag("dt", name), tag("dd", value)] for name, value in pairs)),
    )


def render(runs: list[Run]) -> str:
    runs = sorted((r for i, r in enumerate(runs) if r not in runs[:i]), key=lambda run: run.date)
    workloads = history.collect(runs)
    anchored = {f"workload-{i}": workload for i, workload in enumerate(workloads)}
    return string.Template((_FOLDER / "page.html").read_text("utf-8")).substitute(
        style=(_FOLDER / "style.css").read_text("utf-8"),
        newest=join(labels.date(runs[-1])),
        tiles=join(_tiles(workloads)),
        sections=join(
            [_regressions(anchored), _results(anchored, False), _results(anchored, True)]
        ),
        runs=join(map(_run, reversed(runs))),
    )
