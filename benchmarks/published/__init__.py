"""The files that people publish, beside ONNX Runtime."""
