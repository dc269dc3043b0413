"""Runs a model on ONNX Runtime, whose Python API has no arrays of the small types."""

import onnx
import onnxruntime
from onnx import helper, numpy_helper

import weft


class PeerError(Exception):
    """ONNX Runtime could not load or run the model. Its own errors have no common class."""


def exported(module, path, **options):
    """Exports the module, and gives the model once ONNX's checker has passed it."""
    weft.export_onnx(module, path, **options)
    onnx.checker.check_model(path, full_check=True)
    return onnx.load(path)


def _is_small(dtype):
    return dtype.type.__module__ == "ml_dtypes"


def run(model, feed):
    """An input of a small type becomes an initializer, and such an output passes as floats."""
    model, feed = onnx.ModelProto.FromString(model.SerializeToString()), dict(feed)
    graph = model.graph
    for port in [port for port in graph.input if port.name in feed]:
        if _is_small(feed[port.name].dtype):
            graph.initializer.append(numpy_helper.from_array(feed.pop(port.name), port.name))
            graph.input.remove(port)
    dtypes = [helper.tensor_dtype_to_np_dtype(p.type.tensor_type.elem_type) for p in graph.output]
    for port, dtype in zip(graph.output, dtypes, strict=True):
        if _is_small(dtype):
            to = port.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
            graph.node.append(helper.make_node("Cast", [port.name], [f"{port.name}.float"], to=to))
            port.name += ".float"
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    try:
        results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)
    except Exception as error:
        raise PeerError(str(error)) from error
    return [each.astype(dtype) for each, dtype in zip(results, dtypes, strict=True)]
