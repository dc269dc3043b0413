"""What keeps the start short, and what is shown while it is long."""

import contextlib
import io
import os
import pty
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest

import weft
from weft import _progress

DIGITS = Path("examples/digits/digits.onnx")
SEVEN = np.load("examples/digits/seven.npy")


def test_bytes_and_protos_share_an_entry_of_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def entries():
        return {path: path.stat().st_ino for path in tmp_path.glob("weft/compiled/*")}

    proto = onnx.load(DIGITS)
    weft.compile(proto)
    first = entries()
    assert len(first) == 1
    for source in (proto, proto.SerializeToString(), bytearray(proto.SerializeToString())):
        assert weft.compile(source)(SEVEN).argmax() == 7
    assert entries() == first

    for tensor in proto.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            tensor.raw_data = bytes(len(tensor.raw_data))
    np.testing.assert_allclose(weft.compile(proto)(SEVEN), 0.1)
    assert len(entries()) == 2


def test_the_cache_is_private_and_can_be_limited_to_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("WEFT_CACHE_MEGABYTES", "0")
    weft.compile(DIGITS.read_bytes())
    assert not list(tmp_path.iterdir())
    monkeypatch.delenv("WEFT_CACHE_MEGABYTES")
    weft.compile(DIGITS.read_bytes())
    assert (tmp_path / "weft/compiled").stat().st_mode & 0o077 == 0


def test_running_a_model_loads_nothing_that_it_does_not_need():
    script = f"""
import sys, numpy, weft.onnxruntime
session = weft.onnxruntime.InferenceSession({str(DIGITS)!r})
session.run(None, {{"image": numpy.zeros((1, 1, 8, 8), "f")}})
print([name for name in ("ml_dtypes", "onnx", "torch", "weft.ir") if name in sys.modules])
print([name for name in ("libLLVM", "libOpenCL") if name in open("/proc/self/maps").read()])
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"[]\n[]\n"


class NotebookStream(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(("stream", "is_shown"), [(NotebookStream, True), (io.StringIO, False)])
def test_a_notebook_shows_progress_and_a_file_does_not(stream, is_shown):
    with contextlib.redirect_stderr(stream()) as written:
        with _progress.showing_progress(lambda: "brief"):
            pass
        assert not written.getvalue()
        with _progress.showing_progress(lambda: "a\x1b[2J"):
            time.sleep(1.5)
    assert ("s] weft: a?[2J" in written.getvalue()) == is_shown
    assert not written.getvalue().rpartition("\r")[2]


def test_a_terminal_shows_which_model_is_being_compiled(tmp_path):
    """The model comes through a pipe, so that the test decides how long compiling takes."""
    os.mkfifo(tmp_path / "slow.onnx")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", "import weft; weft.compile('slow.onnx')"]
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        shown = os.read(screen, 4096)
        (tmp_path / "slow.onnx").write_bytes(DIGITS.read_bytes())
    assert b"weft: compiling slow.onnx" in shown
    assert process.returncode == 0
