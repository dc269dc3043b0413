"""Checks exported models on ONNX Runtime."""
