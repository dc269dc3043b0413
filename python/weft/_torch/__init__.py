"""PyTorch's networks, by way of its ONNX exporter. Nothing else imports PyTorch."""
