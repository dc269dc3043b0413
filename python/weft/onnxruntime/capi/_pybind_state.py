"""Another name under which ONNX Runtime offers its native module."""

from weft.onnxruntime.capi.onnxruntime_pybind11_state import *  # noqa: F403
