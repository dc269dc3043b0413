"""What a trial found, as Markdown and as JSON."""

import dataclasses
import json
from pathlib import Path

from tests.opencl.trial.conformance import VERDICTS, Tally

_FAILURES_SHOWN = 40


@dataclasses.dataclass
class Side:
    ms: float | None = None
    error: str | None = None  # With neither, the time ran out first.

    def __str__(self) -> str:
        return "failed" if self.error else "not reached" if self.ms is None else f"{self.ms:.4g}"


@dataclasses.dataclass
class Timed:
    sizes: str
    flops: int | None
    weft: Side = dataclasses.field(default_factory=Side)
    peer: Side | None = None


@dataclasses.dataclass
class Report:
    version: str
    devices: str
    device: dict[str, object]
    notes: list[str]
    peer: str = "cuBLAS and PyTorch were not run."
    times: dict[str, Timed] = dataclasses.field(default_factory=dict)
    conformance: dict[str, Tally] = dataclasses.field(default_factory=dict)
    seconds: float = 0

    def failures(self) -> dict[str, str]:
        """Weft's own."""
        found = {name: row.weft.error for name, row in self.times.items() if row.weft.error}
        if self.times and not any(row.weft.ms or row.weft.error for row in self.times.values()):
            found["times"] = "the time ran out before any workload was timed"
        for suite, tally in self.conformance.items():
            found |= tally.failures
            if tally.counts["not reached"] == sum(tally.counts.values()):
                found[suite] = "the time ran out before any case was checked"
        return found

    def markdown(self) -> str:
        lines = [f"# Weft on {self.device['name']}", "", f"{self.version}; {self.seconds:.0f} s."]
        lines += [*self.notes, "", "```", self.devices.rstrip(), "```", "", "## Conformance", ""]
        lines += [_row("suite", "cases", *VERDICTS), "|---" * (2 + len(VERDICTS)) + "|"]
        for suite, tally in self.conformance.items():
            lines.append(_row(suite, sum(tally.counts.values()), *tally.counts.values()))
        lines += ["", "## Times", "", self.peer, ""]
        lines += [
            "| workload | sizes | Weft, ms | GFLOP/s | peer, ms | Weft's share of its speed |"
        ]
        lines += ["|---" * 6 + "|"]
        for name, row in self.times.items():
            own, peer = row.weft.ms, row.peer and row.peer.ms
            rate = f"{row.flops / own / 1e6:.1f}" if row.flops and own else ""
            share = f"{peer / own:.0%}" if own and peer else ""
            lines.append(_row(name, row.sizes, row.weft, rate, row.peer or "not run", share))
        failures = self.failures()
        for name, row in self.times.items():
            if row.peer and row.peer.error:
                failures[f"{name}, in PyTorch"] = row.peer.error
        if failures:
            lines += ["", "## Failures", ""]
            lines += [f"- `{x}`: {failures[x][:300]}" for x in list(failures)[:_FAILURES_SHOWN]]
        if len(failures) > _FAILURES_SHOWN:
            lines.append(f"- and {len(failures) - _FAILURES_SHOWN} more, which report.json has")
        return "\n".join(lines) + "\n"

    def write(self, folder: Path) -> None:
        (folder / "report.json").write_text(json.dumps(dataclasses.asdict(self), indent=1) + "\n")
        (folder / "report.md").write_text(self.markdown(), encoding="utf-8")


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"
