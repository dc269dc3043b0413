"""Runs the dashboard as a user does, and reads its pages in headless Chromium."""

import html.parser
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder

ROOT = Path(__file__).absolute().parents[2]
HOSTILE = [
    "<script>document.title='broken'</script>",
    '"><img src=x onerror="document.title=1">',
    "</title></svg></style></table><iframe>",
    "&lt; $style ${runs} {0} ' <!--",
]

Json = dict[str, Any]


def side(median_ms: float | None, spread: float = 0.05, **more: Any) -> Json:
    return {"median_ms": median_ms, "spread": spread, **more}


def entry(name: str, weft: float, peer: float | None = None, **more: Any) -> Json:
    sides = {"weft": side(weft)} | ({"mlir": side(peer)} if peer else {})
    return {"workload": name, "threads": 1, "sides": sides, **more}


def run(*entries: Json, day: int = 1, cpu: str = "Xeon", **more: Any) -> Json:
    return {
        "command": "./dev bench",
        "commit": f"commit{day}",
        "date": f"2026-03-{day:02}T12:00:00+00:00",
        "hardware": {"cpu": cpu, "system": f"Linux {day}"},
        "results": list(entries),
        **more,
    }


def google(*rows: Json) -> Json:
    context = {"date": "2026-03-01T12:00:00+01:00", "executable": "./timer", "num_cpus": 2}
    return {"context": context, "benchmarks": [{"time_unit": "us", **row} for row in rows]}


class Parser(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tree.start(tag, {name: value or "" for name, value in attrs})
        if tag in ("meta", "img"):
            self.tree.end(tag)

    def handle_endtag(self, tag: str) -> None:
        self.tree.end(tag)

    def handle_data(self, data: str) -> None:
        self.tree.data(data)


def parse(text: str) -> Element:
    parser = Parser()
    parser.feed(text)
    return parser.tree.close()


def texts(root: Element, path: str) -> list[str]:
    return ["".join(element.itertext()).strip() for element in root.iterfind(path)]


class DashboardCase(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.out = self.folder / "dashboard.html"

    def call(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, "-B", "-m", "benchmarks.dashboard.main", *arguments],
            cwd=ROOT,
            env={**os.environ, "BUILD_WORKING_DIRECTORY": str(self.folder)},
            capture_output=True,
            text=True,
        )

    def build(self, *documents: Json) -> Element:
        names = [f"{i}.json" for i in range(len(documents))]
        for name, document in zip(names, documents, strict=True):
            (self.folder / name).write_text(json.dumps(document))
        result = self.call(*names)
        self.assertEqual(result.returncode, 0, result.stderr)
        return parse(self.out.read_text("utf-8"))


class BrowserTest(DashboardCase):
    def browse(self, *documents: Json) -> Element:
        self.build(*documents)
        command = [
            "chromium",
            "--headless",
            "--no-sandbox",  # It refuses to start as root otherwise.
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={self.folder / 'profile'}",
            "--dump-dom",
            self.out.as_uri(),
        ]
        # Bazel's TMPDIR can be too long a path for Chromium's socket.
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        result = subprocess.run(command, env=environment, capture_output=True, timeout=120)
        self.assertEqual(result.returncode, 0, result.stderr)
        return parse(result.stdout.decode())

    def test_shows_peers_growth_trend_and_hardware(self) -> None:
        def walks(last_ms: float) -> list[Json]:
            times = {10_000: (0.1, 0.1), 100_000: (1, 3), 1_000_000: (last_ms, 20)}
            return [entry("walk/tree", *times[size], size=size, unit="node") for size in times]

        memory = entry("memory", 1, sides={"weft": side(None, counters={"bytes a node": 40})})
        dom = self.browse(run(*walks(40), memory, day=2), run(*walks(10)))

        self.assertEqual(texts(dom, ".//header//b"), ["1", "1", "1", "1", "1"])
        fixed, walk = dom.iter("details")
        self.assertIn("bytes a node: 40", texts(fixed, "summary/span"))
        self.assertEqual(
            texts(walk, "summary/*")[:4],
            ["walk/treeregressed", "40 ns/node (5%)", "20 ns/node (5%)", "mlir"],
        )
        self.assertEqual(
            [ratio.get("class") for ratio in walk.iterfind("summary/span[4]/span")],
            ["ratio level", "ratio faster", "ratio slower"],
        )
        self.assertEqual(
            texts(walk, "div/table[1]/tbody/tr[4]/td"),
            ["", "mlir", "3 ms", "30 ns", "5.0%", "3.00\N{MULTIPLICATION SIGN}", ""],
        )
        growth, trend = walk.iter("figure")
        # Equal factors are equal distances, on both axes.
        peer = growth.findall(".//g[2]/circle")
        x, y = ([float(dot.attrib[name]) for dot in peer] for name in ("cx", "cy"))
        self.assertAlmostEqual(x[1] - x[0], x[2] - x[1], delta=0.2)
        self.assertAlmostEqual((y[0] - y[1]) / (y[0] - y[2]), 1.585, delta=0.01)  # log2(3)
        self.assertEqual(
            texts(trend, ".//circle[@class='regressed']"),
            ["2026-03-02 12:00 commit2: +300% in time (noise 5%)"],
        )
        link = dom.find(".//section[@id='regressions']//a")
        self.assertEqual(link.attrib["href"], "#" + walk.find("div").attrib["id"])
        self.assertLessEqual({"Xeon", "./dev bench"}, set(texts(dom, ".//*[@id='runs']//dd")))

    def test_one_round_has_no_spread(self) -> None:
        once = entry("walk", 1, sides={"weft": side(1, spread=0, round_medians_ms=[1])})
        self.assertIn("1 ms", texts(self.browse(run(once)), ".//summary/span"))

    def test_a_win_needs_rounds_that_agree(self) -> None:
        def verdict(*peer_rounds: float) -> str | None:
            own = side(1, round_medians_ms=[1] * len(peer_rounds))
            sides = {"weft": own, "mlir": side(2, round_medians_ms=peer_rounds)}
            dom = self.build(run(entry("walk", 1, sides=sides)))
            return dom.findall(".//summary//span[@title]")[0].get("class")

        self.assertEqual(verdict(2), "ratio level")
        self.assertEqual(verdict(2, 2, 2, 2, 2, 0.9), "ratio level")
        self.assertEqual(verdict(*[2] * 8, 0.9), "ratio faster")

    def test_hostile_names_stay_text(self) -> None:
        def document(day: int) -> Json:
            entries = []
            for name in HOSTILE:
                peer = side(1, command=name, version=name, counters={name: 1})
                sides = {"weft": side(day), name: peer}
                entries += [entry(name, 1, size=n, unit=name, sides=sides) for n in (1, 10)]
            text = "".join(HOSTILE)
            return run(
                *entries, day=day, command=text, commit=text, hardware={text: f"{text}{day}"}
            )

        dom = self.browse(document(1), document(2))
        self.assertEqual(texts(dom, "head/title"), ["Weft benchmarks"])
        self.assertEqual(texts(dom, ".//summary//bdi"), HOSTILE)
        self.assertEqual(texts(dom, ".//summary/small"), HOSTILE)
        self.assertEqual(len(dom.findall(".//figure")), 2 * len(HOSTILE))
        self.assertEqual(texts(dom, ".//*[@id='runs']//code"), ["".join(HOSTILE)] * 2)
        for element in dom.iter():
            self.assertNotIn(element.tag, ("script", "img", "iframe", "link"))
            self.assertEqual([n for n in element.attrib if n.startswith(("on", "src"))], [])
            self.assertTrue(element.get("href", "#").startswith("#"))


class TrendTest(DashboardCase):
    def regressions(self, *runs: Json) -> list[str]:
        return texts(self.build(*runs), ".//section[@id='regressions']//td[3]")

    def test_like_hardware_is_compared_by_time(self) -> None:
        before = run(entry("slow", 10), entry("noisy", 10), entry("quick", 10))
        after = run(entry("slow", 10.6), entry("noisy", 10.4), entry("quick", 5), day=2)
        self.assertEqual(self.regressions(after, before), ["+6% in time (noise 5%)"])

    def test_a_slower_host_or_a_faster_peer_is_no_regression(self) -> None:
        before = run(entry("host", 10, 20), entry("peer", 10, 20))
        after = run(entry("host", 20, 40), entry("peer", 10, 5), day=2)
        self.assertEqual(self.regressions(before, after), [])

    def test_other_hardware_is_compared_by_ratio_alone(self) -> None:
        before = run(entry("alone", 1), entry("kept", 1, 2), entry("lost", 10, 20))
        after = run(entry("alone", 9), entry("kept", 9, 18), entry("lost", 5, 5), day=2, cpu="M1")
        self.assertEqual(self.regressions(before, after), ["+100% against mlir (noise 10%)"])

    def test_like_hardware_is_preferred_to_a_newer_run(self) -> None:
        runs = [run(entry("a", 1, 4)), run(entry("a", 1, 1), day=2, cpu="M1")]
        runs.append(run(entry("a", 2, 4), day=3))
        self.assertEqual(self.regressions(*runs), ["+100% in time (noise 5%)"])

    def test_a_file_given_twice_counts_once(self) -> None:
        dom = self.build(run(entry("a", 1)), run(entry("a", 1)))
        self.assertEqual(len(dom.findall(".//h3")), 1)


class InputTest(DashboardCase):
    def test_reads_google_benchmark(self) -> None:
        name = "walk/tree/1000/iterations:1"
        rows = [{"run_name": name, "real_time": time, "allocations": 3} for time in (9, 10, 12)]
        rows += [
            {"run_name": name, "aggregate_name": "cv", "real_time": float("nan")},
            {"run_name": name, "aggregate_name": "median", "real_time": 10},
            {"run_name": "only", "aggregate_name": "median", "real_time": 2000},
        ]
        only, walk = self.build(google(*rows)).iter("details")
        self.assertEqual(texts(only, ".//td"), ["weft", "2 ms", "\N{EN DASH}", "", ""])
        self.assertEqual(texts(walk, ".//bdi"), ["walk/tree"])
        self.assertEqual(
            texts(walk, ".//td"), ["1,000", "weft", "10 µs", "10 ns", "30.0%", "", "allocations: 3"]
        )

    def test_accepts_peers_alone_extreme_times_and_broken_unicode(self) -> None:
        extremes = [
            entry("b", t, 1 / t, size=n, unit="op") for t, n in ((1e-29, 10**29), (1e29, 1))
        ]
        dom = self.build(run(entry("a\ud800", 1, sides={"mlir": side(2)}), *extremes))
        self.assertEqual(texts(dom, ".//bdi"), ["a?", "b"])

    def test_a_bad_file_gets_one_message_and_writes_nothing(self) -> None:
        self.build(run(entry("a", 1)))
        page = self.out.read_bytes()
        cases = [
            (b'{"results": [', "is not valid JSON"),
            (b"\x93NUMPY", "is not valid JSON"),
            (b"[" * 100_000, "is not valid JSON"),
            ([], "the top level must be an object"),
            ({}, "is not a result file"),
            (run(), "holds no results"),
            (run(entry("a", 1), entry("a", 2)), 'holds "a" twice'),
            (run(entry("a", 1), date="Monday"), "date must be an ISO 8601 date"),
            (run(entry("a", 1, size=0, unit="op")), "results[0].size must be a positive integer"),
            (run(entry("a", 1, size=5)), "results[0].unit must be a string"),
            (run(entry("a", 1, sides={"a\nb": 1})), 'results[0].sides["a\\nb"] must be an object'),
            (google({"name": "a", "real_time": 1, "time_unit": "h"}), "benchmarks[0].time_unit"),
            (google({"name": "a", "error_occurred": True}), 'the benchmark "a" failed'),
        ]
        for time in (0, -1, "1", True, None, float("nan"), 10**400):
            cases.append((run(entry("a", time)), "results[0].sides.weft.median_ms must be"))
        bad = self.folder / "bad.json"
        for content, cause in cases:
            with self.subTest(cause):
                bad.write_bytes(content if type(content) is bytes else json.dumps(content).encode())
                self.assert_refused(["0.json", "bad.json"], f"{bad}: {cause}")
                self.assertEqual(self.out.read_bytes(), page)

    def test_bad_paths(self) -> None:
        self.build(run(entry("a", 1)))
        self.assert_refused(["absent.json"], "absent.json: cannot be read")
        self.assert_refused(["0.json", "-o", "absent/a.html"], "a.html: cannot be written")
        self.assert_refused(["0.json", "-o", "."], "cannot be written: Is a directory")
        self.assert_refused(["0.json", "-o", "0.json"], "0.json: is an input")

    def assert_refused(self, arguments: list[str], message: str) -> None:
        before = set(self.folder.iterdir())
        result = self.call(*arguments)
        self.assertEqual(result.returncode, 1)
        self.assertIn(message, result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1)
        self.assertEqual(set(self.folder.iterdir()), before)


if __name__ == "__main__":
    unittest.main()
