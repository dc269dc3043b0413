"""PyTorch's networks, by way of its ONNX exporter. Nothing else imports PyTorch."""

import importlib.util

if importlib.util.find_spec("onnxscript") is None:
    raise ModuleNotFoundError("PyTorch's ONNX exporter needs onnxscript: pip install onnxscript")
