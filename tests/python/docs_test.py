"""Runs the Python examples of the manual and of examples/python."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A comment after a call of `print` is what it prints.
PRINTED = re.compile(r"^ *print\(.*\)  # (.*)$", re.MULTILINE)


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/onnxruntime.md", "docs/choosing-passes.md"]
)
def test_examples_print_what_they_say(page: str, capsys: pytest.CaptureFixture[str]) -> None:
    blocks = BLOCK.findall(Path(page).read_text())
    assert blocks
    names: dict[str, object] = {}
    for block in blocks:
        exec(compile(block, page, "exec"), names)
        assert capsys.readouterr().out.splitlines() == PRINTED.findall(block)


def test_a_dask_cluster_runs_a_model() -> None:
    printed = subprocess.check_output([sys.executable, "examples/python/dask_cluster.py"])
    assert printed == b"[7, 7, 7, 7]\n"
