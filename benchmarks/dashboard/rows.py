"""Shows a workload as one row, which opens to give every figure."""

from benchmarks.dashboard import charts, history, labels
from benchmarks.dashboard.history import Point, Workload
from benchmarks.dashboard.markup import Content, Markup, table, tag
from benchmarks.dashboard.results import WEFT, Entry


def name(workload: Workload) -> Content:
    threads = tag("small", f" {workload.threads} threads") if workload.threads > 1 else None
    return [tag("bdi", workload.name), threads]


def _ratio(entry: Entry, peer: str, note: Content = None) -> Markup:
    verdict = history.standing(entry, peer)
    text = labels.ratio(entry.ratios()[peer])
    bounds = None
    if interval := entry.interval(peer):
        bounds = tag("small", f" {interval.low:.2f}{labels.NONE}{interval.high:.2f}")
    return tag(f"span.ratio.{verdict}", note, text, bounds, title=f"Weft beside {peer}: {verdict}")


def _headline(entry: Entry, side_name: str | None) -> Content:
    if side_name is None or side_name not in entry.sides:
        return labels.NONE
    side = entry.sides[side_name]
    if side.median_ms is None:
        return labels.counters(side.counters)
    per = f"/{entry.unit}" if entry.unit else ""
    spread = "" if side.spread is None else f" ({side.spread:.0%})"
    time = labels.duration(side.median_ms / (entry.size or 1))
    return [time, tag("small", per), tag("small.spread", spread)]


def _summary(workload: Workload) -> Markup:
    largest = workload.latest[-1].entry
    peer = largest.fastest_peer() or next((name for name in largest.sides if name != WEFT), None)
    ratios = []
    for point in workload.latest:
        if fastest := point.entry.fastest_peer():
            size = tag("small", labels.size(point.entry)) if workload.unit else None
            ratios.append(_ratio(point.entry, fastest, size))
    regressed = any(point.regressed for point in workload.latest)
    return tag(
        "summary",
        tag("span.name", name(workload), tag("span.flag", "regressed") if regressed else None),
        tag("span.number", _headline(largest, WEFT)),
        tag("span.number", _headline(largest, peer)),
        tag("small", peer),
        tag("span.ratios", ratios),
        tag("span", charts.growth_thumbnail(workload)),
    )


def _figures(workload: Workload) -> Markup:
    rows = []
    for point in workload.latest:
        entry = point.entry
        for i, (side_name, side) in enumerate(entry.sides.items()):
            time = side.median_ms
            cells = [
                tag("td", side_name, tag("small", " ", side.version)),
                tag("td.number", labels.duration(time) if time else labels.NONE),
                tag("td.number", labels.spread(side.spread)),
                tag("td.number", _ratio(entry, side_name) if side_name in entry.ratios() else None),
                tag("td", labels.counters(side.counters)),
            ]
            if entry.size:
                each = labels.duration(time / entry.size) if time else labels.NONE
                cells.insert(2, tag("td.number", each))
                cells.insert(0, tag("td.number", None if i else f"{entry.size:,}"))
            rows.append(tag("tr.same" if i else "tr", cells))
    headings = ["side", ">median", ">spread", ">speed ratio", "counters"]
    if workload.unit is not None:
        headings.insert(2, f">per {workload.unit}")
        headings.insert(0, ">size")
    return table(headings, rows)


def _history_row(point: Point) -> Markup:
    entry, change = point.entry, point.change
    weft = entry.sides.get(WEFT)
    return tag(
        "tr",
        tag("td.number", labels.size(entry)),
        tag("td", labels.date(point.run)),
        tag("td", point.run.commit),
        tag("td.number", _headline(entry, WEFT)),
        tag("td", tag(f"span.change.{change.verdict}", labels.change(change)) if change else None),
        tag("td", labels.counters(weft.counters) if weft else None),
    )


def _history(workload: Workload) -> Content:
    rows = [_history_row(p) for points in workload.histories if len(points) > 1 for p in points]
    if not rows:
        return None
    return [
        tag("h4", "Runs"),
        table([">size", "date", "commit", ">Weft", "change", "counters"], rows),
    ]


def _commands(workload: Workload) -> Content:
    commands = dict.fromkeys(
        (side_name, side.command or point.run.command)
        for point in workload.latest
        for side_name, side in point.entry.sides.items()
    )
    files = dict.fromkeys(point.run.file for point in workload.latest)
    return [
        tag("h4", "Commands ", tag("small", "from ", ", ".join(files))),
        tag("dl", ([tag("dt", side), tag("dd", tag("code", text))] for side, text in commands)),
    ]


def heading(sized: bool) -> Markup:
    return tag(
        "div.heading",
        tag("span", "workload"),
        tag("span.number", "Weft (spread)"),
        tag("span.number", "fastest peer (spread)"),
        tag("span"),
        tag("span", "speed ratio, by size" if sized else "speed ratio"),
        tag("span", "growth" if sized else None),
    )


def row(workload: Workload, anchor: str) -> Markup:
    # A link to something inside a closed <details> opens it.
    body = tag(
        "div.body",
        _figures(workload),
        tag("div.charts", charts.growth(workload), charts.trend(workload)),
        _history(workload),
        _commands(workload),
        id=anchor,
    )
    return tag("details", _summary(workload), body)
