"""Exports one of ONNX's node cases, and judges the file. docs/exporting.md lists the verdicts."""

import enum
import os
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

import weft
from tests.export import peer


class Verdict(enum.Enum):
    NOT_IMPORTED = "does not import"
    REFUSED = "refused by name"
    EXPECTED = "gives the expected results"
    AS_ORIGINAL = "gives what the original gives"
    AS_WEFT = "gives what Weft gives"
    RANDOM = "is random"
    NO_PEER = "runs on ONNX Runtime in neither form"
    FAILED = "FAILED"


def all_cases():
    return sorted(Path(os.environ["WEFT_ONNX_TEST_DATA"], "node").iterdir())


def _known_differences():
    lines = (Path(__file__).parents[1] / "onnx/differences.txt").read_text().splitlines()
    return dict(line.partition("/")[2].split(": ") for line in lines if line[:1].isalpha())


DIFFERENCES = _known_differences()


def _read(folder, kind, count):
    paths = [folder / f"test_data_set_0/{kind}_{i}.pb" for i in range(count)]
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def _kinds(arrays):
    return [(each.dtype, each.shape) for each in arrays]


def _is_close(got, want, rtol, atol):
    if want.dtype.kind in "biu":
        return np.array_equal(got, want)
    # ONNX's own runner allows as much.
    rtol = max(rtol, 2**-6) if want.dtype.name == "bfloat16" else rtol
    return np.allclose(got.astype(float), want.astype(float), rtol, atol, equal_nan=True)


def _agree(got, want, rtol=1e-3, atol=1e-7):
    return _kinds(got) == _kinds(want) and all(
        _is_close(*pair, rtol, atol) for pair in zip(got, want, strict=True)
    )


def _on_peer(model, feed):
    try:
        return peer.run(model, feed), ""
    except peer.PeerError as error:
        return None, str(error)


def _on_weft(path, feed):
    return weft.compile(path, target="interp").run(feed)


def _ports(model):
    weights = {each.name for each in model.graph.initializer}
    inputs = [port.name for port in model.graph.input if port.name not in weights]
    return inputs, [port.name for port in model.graph.output]


def judge(folder, scratch):
    """Gives the verdict, and for a refusal or a failure its reason."""
    source, path = folder / "model.onnx", scratch / "exported.onnx"
    try:
        module = weft.ir.load(source)
    except weft.UnsupportedError:
        return Verdict.NOT_IMPORTED, ""
    try:
        model = peer.exported(module, path)
    except weft.UnsupportedError as error:
        return Verdict.REFUSED, str(error).partition("cannot export ")[2].strip()
    except (weft.Error, onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return Verdict.FAILED, str(error)

    original = onnx.load(source)
    inputs, outputs = _ports(original)
    if _ports(model) != (inputs, outputs):
        return Verdict.FAILED, f"its ports are {_ports(model)}"
    feed = dict(zip(inputs, _read(folder, "input", len(inputs)), strict=True))
    expected = _read(folder, "output", len(outputs))
    got, error = _on_peer(model, feed)
    if got is not None and _agree(got, expected):
        return Verdict.EXPECTED, ""

    of_original, _ = _on_peer(original, feed)
    if got is None:
        if of_original is None and _agree(_on_weft(path, feed), _on_weft(source, feed)):
            return Verdict.NO_PEER, error
        return Verdict.FAILED, error
    if of_original is not None and _agree(got, of_original):
        return Verdict.AS_ORIGINAL, ""
    difference = DIFFERENCES.get(folder.name)
    # Those that differ by rounding have the tolerance that Weft's own conformance test gives them.
    if difference == "rounding" and _agree(got, expected, 2**-6, 1e-4):
        return Verdict.EXPECTED, ""
    if _agree(got, _on_weft(source, feed)):
        return Verdict.AS_WEFT, ""
    draws_seed = any(node.op_type == "RandomUniform" for node in model.graph.node)
    if difference == "random" and draws_seed and _kinds(got) == _kinds(expected):
        return Verdict.RANDOM, ""
    return Verdict.FAILED, f"it gives {got}, and not {expected}"
