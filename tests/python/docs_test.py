"""Runs the Python examples of the manual and of examples/python."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.reference import public_api

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A comment after a call of `print` is what it prints.
PRINTED = re.compile(r"^ *print\(.*\)  # (.*)$", re.MULTILINE)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/python-ir.md",
        "docs/onnxruntime.md",
        "docs/choosing-passes.md",
        "docs/own-ops.md",
        "docs/exporting.md",
        "docs/schedules.md",
        "docs/tutorial.md",
    ],
)
def test_examples_print_what_they_say(page: str, capsys: pytest.CaptureFixture[str]) -> None:
    blocks = BLOCK.findall(Path(page).read_text())
    assert blocks
    names: dict[str, object] = {}
    for block in blocks:
        exec(compile(block, page, "exec"), names)
        assert capsys.readouterr().out.splitlines() == PRINTED.findall(block)


def test_each_step_of_the_tutorial_is_short() -> None:
    steps = BLOCK.findall(Path("docs/tutorial.md").read_text())
    assert [len(step.splitlines()) < 25 for step in steps] == [True] * 4


def test_every_public_name_has_a_docstring() -> None:
    modules = public_api.public_modules()
    assert {"weft", "weft.analysis", "weft.ir.patterns"} <= {each.__name__ for each in modules}
    assert [each.__name__ for each in modules if not each.__doc__] == []
    assert [
        f"{module.__name__}.{name}"
        for module in modules
        for name in module.__all__
        if not public_api.docstring(module, name)
    ] == []


def test_the_reference_reads_the_table_of_headers() -> None:
    headers = set(public_api.public_headers(Path("docs/api.md")))
    assert {"ir/nodes.h", "ir/text/parser.h", "target/target.h", "tools/weft_main.h"} <= headers


def test_a_dask_cluster_runs_a_model() -> None:
    printed = subprocess.check_output([sys.executable, "examples/python/dask_cluster.py"])
    assert printed == b"[7, 7, 7, 7]\n"
