"""The module in which ONNX Runtime defines its sessions and values."""

from weft.onnxruntime._binding import IOBinding
from weft.onnxruntime._session import InferenceSession
from weft.onnxruntime._values import OrtDevice, OrtValue

Session = InferenceSession

__all__ = ["IOBinding", "InferenceSession", "OrtDevice", "OrtValue", "Session"]
