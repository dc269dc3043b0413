"""Counts the node cases of the installed ONNX that pass on ONNX Runtime.

Its Python API has no arrays of the small types. So such an input becomes an initializer, and such
an output is cast to float, which gives every case its chance.
"""

import collections
import warnings
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.backend.test.case import node


def _is_small(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.type.__module__ == "ml_dtypes"


def _as_array(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


def _agrees(got: Any, want: Any) -> bool:
    if want is None:
        return got is None
    if isinstance(want, list):
        return len(got) == len(want) and all(map(_agrees, got, want))
    if want.dtype.kind in "OU":
        return bool(got.tolist() == want.tolist())
    floats = got.astype(float), want.astype(float)
    return got.shape == want.shape and np.allclose(*floats, 1e-3, 1e-7, equal_nan=True)


def _verdict(model: onnx.ModelProto, inputs: list[Any], wanted: list[Any]) -> str:
    graph = model.graph
    feed = {port.name: value for port, value in zip(graph.input, inputs, strict=True)}
    for port in [port for port in graph.input if _is_small(feed[port.name])]:
        graph.initializer.append(numpy_helper.from_array(feed.pop(port.name), port.name))
        graph.input.remove(port)
    for port, value in zip(graph.output, wanted, strict=True):
        if _is_small(value):
            to = port.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
            graph.node.append(helper.make_node("Cast", [port.name], [f"{port.name}.float"], to=to))
            port.name += ".float"
    try:
        got = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)
    except Exception:  # Its errors have no common class.
        return "refused"
    return "pass" if all(map(_agrees, got, wanted)) else "differ"


def main() -> None:
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    counts = collections.Counter(
        _verdict(case.model, *([*map(_as_array, values)] for values in case.data_sets[0]))
        for case in node.collect_testcases()
        if case.model and case.data_sets
    )
    print(f"ONNX Runtime {onnxruntime.__version__} on ONNX {onnx.__version__}: {dict(counts)}")


if __name__ == "__main__":
    main()
