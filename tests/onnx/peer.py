"""Runs a model on ONNX Runtime and on each target, and compares the results."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper
from small_models import TARGETS, model_of

import weft

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def integers(low, high, *shape, dtype=np.int64):
    return RANDOM.integers(low, high, shape).astype(dtype)


def on_peer(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def assert_same(got, want, atol=1e-5):
    """For integers, `atol` is a number of steps."""
    assert type(got) is type(want)
    if isinstance(want, dict):
        assert got.keys() == want.keys()
        np.testing.assert_allclose([got[key] for key in want], [*want.values()], 1e-4, atol)
    elif isinstance(want, list):
        for each, other in zip(got, want, strict=True):
            assert_same(each, other, atol)
    elif want is not None:
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if want.dtype.kind in "Ob":
            np.testing.assert_array_equal(got, want)
        else:
            rtol = 1e-4 if want.dtype.kind == "f" else 0
            np.testing.assert_allclose(got.astype(float), want.astype(float), rtol, atol)


def assert_agrees(model, *feeds, atol=1e-5):
    """One session of each target serves all the feeds, in turn."""
    wanted = [on_peer(model, feed) for feed in feeds]
    for target in TARGETS:
        session = weft.InferenceSession(model.SerializeToString(), target=target, cache=False)
        for feed, want in zip(feeds, wanted, strict=True):
            assert_same(session.run(None, feed), want, atol)


def parsed(text, opset=18):
    """A graph in ONNX's own text format."""
    domains = f'"": {opset}, "ai.onnx.ml": 3, "com.microsoft": 1'
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{domains}]> {text}")


def one_node(op, args, outputs=1, constant=(), symbolic=None, version=None, **attributes):
    """Gives a model and its feed. `op` has its domain in front, and an argument may be None.

    `outputs` is a count, or a bool for each. `symbolic` maps positions to dimensions.
    """
    domain, _, op_type = op.rpartition(".")
    names = ["" if arg is None else f"a{i}" for i, arg in enumerate(args)]
    feed = {name: np.asarray(arg) for name, arg in zip(names, args, strict=True) if name}
    constants = {names[i]: feed.pop(names[i]) for i in constant if i < len(names) and names[i]}
    wanted = [True] * outputs if isinstance(outputs, int) else outputs
    results = [f"y{i}" if each else "" for i, each in enumerate(wanted)]
    node = helper.make_node(op_type, names, results, domain=domain, **attributes)
    dims = {names[i]: shape for i, shape in (symbolic or {}).items()}
    model = model_of(
        [node],
        feed,
        filter(None, results),
        opset=18 if domain else version or 18,
        constants=constants,
        dims=dims,
    )
    if domain:
        model.opset_import.append(helper.make_opsetid(domain, version or 1))
    # ONNX Runtime cannot infer the type of every output.
    if op_type == "MultiHeadAttention":
        for port in model.graph.output:
            port.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    model.ir_version = 10
    return model, feed


def check(op, *args, atol=1e-5, **options):
    assert_agrees(*one_node(op, args, **options), atol=atol)
