"""Times each ONNX op beside ONNX Runtime."""
