"""What the command and compiled libraries make of open ranks, strings and random ops."""

import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
from peer import floats, parsed

import weft

NOISE = "g (float[n] x) => (float[n] y) { r = RandomNormalLike (x) y = Add (x, r) }"
SQUEEZE = "g (float[a, 3] x) => (float[] y) { y = Squeeze (x) }"
LABELS = """g (string[n] x) => (string[n] y) {
  y = ai.onnx.ml.LabelEncoder <keys_strings = ["a", "é"], values_strings = ["first", "last"],
                               default_string = "none"> (x) }"""


@pytest.fixture
def command(tmp_path):
    def run(graph, verb, *flags, status=0):
        onnx.save(parsed(graph), tmp_path / "model.onnx")
        words = [sys.executable, "-m", "weft", verb, "model.onnx", *flags]
        ended = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == status, ended.stderr
        return ended.stdout + ended.stderr

    return run


def test_a_library_needs_a_shape(command, tmp_path):
    graph = "g (float[] x) => (float[] y) { y = Relu (x) }"
    assert "[0.0, 2.0]" in command(graph, "run", "--input", "x=[-1, 2]")
    assert "--shape" in command(graph, "compile", "-o", "m.so", status=1)
    command(graph, "compile", "-o", "m.so", "--shape", "x=batch,2")
    x = floats(3, 2)
    np.testing.assert_array_equal(weft.compile(tmp_path / "m.so")(x), np.maximum(x, 0))


def test_a_library_names_the_assumption_that_a_call_breaks(command, tmp_path):
    command(SQUEEZE, "compile", "-o", "usual.so")
    with pytest.raises(weft.Error, match="--assume") as raised:
        weft.compile(tmp_path / "usual.so")(floats(1, 3))
    flag = re.search(r"--assume \w+=true", str(raised.value))[0]
    command(SQUEEZE, "compile", "-o", "other.so", *flag.split())
    assert weft.compile(tmp_path / "other.so")(floats(1, 3)).shape == (3,)


def test_a_library_names_the_flag_for_two_sizes_of_one_name(command, tmp_path):
    graph = "g (float[n] x, float[n] z) => (float[m] y) { y = Concat <axis = 0> (x, z) }"
    command(graph, "compile", "-o", "one.so")
    with pytest.raises(weft.Error, match="--shape"):
        weft.compile(tmp_path / "one.so")(floats(2), floats(3))
    command(graph, "compile", "-o", "two.so", "--shape", "z=k")
    assert weft.compile(tmp_path / "two.so")(floats(2), floats(3)).shape == (5,)


def test_a_seed_means_the_same_everywhere(command, tmp_path):
    zeros = np.zeros(3, np.float32)
    want = weft.compile(parsed(NOISE), seed=7)(zeros)
    for target in ("interp", "cpu", "opencl"):
        flags = "--target", target, "--seed", "7", "--output-dir", target
        command(NOISE, "run", "--input", "x=[0, 0, 0]", *flags)
        np.testing.assert_allclose(np.load(tmp_path / target / "y.npy"), want, 1e-5)
    command(NOISE, "compile", "-o", "m.so")
    library = weft.compile(tmp_path / "m.so")
    assert (library(zeros) != library(zeros)).all()
    library.seed = 7
    np.testing.assert_allclose(library(zeros), want, 1e-5)


def test_random_models_are_validated_and_profiled(command):
    command(NOISE, "run", "--input", "x=[0, 0, 0]", "--validate")
    assert "RandomNormalLike" in command(NOISE, "bench", "--dim", "n=64", "--profile")


def test_strings_are_literals_and_files(command, tmp_path):
    assert '"last", "none"' in command(LABELS, "run", "--input", 'x=["é", "b"]')
    command(LABELS, "run", "--input", 'x=["a"]', "--output-dir", "out")
    assert np.load(tmp_path / "out/y.npy").tolist() == [b"first"]
