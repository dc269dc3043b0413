"""What ONNX Runtime's native module offers: its exceptions, options and descriptions."""

# ruff: noqa: F403

from weft.onnxruntime._binding import IOBinding
from weft.onnxruntime._declaration import ModelMetadata as ModelMetadata
from weft.onnxruntime._declaration import NodeArg as NodeArg
from weft.onnxruntime._environment import *
from weft.onnxruntime._errors import *
from weft.onnxruntime._run_options import RunOptions as RunOptions
from weft.onnxruntime._session import InferenceSession as InferenceSession
from weft.onnxruntime._session_options import ExecutionMode as ExecutionMode
from weft.onnxruntime._session_options import ExecutionOrder as ExecutionOrder
from weft.onnxruntime._session_options import GraphOptimizationLevel as GraphOptimizationLevel
from weft.onnxruntime._session_options import SessionOptions as SessionOptions
from weft.onnxruntime._values import OrtDevice as OrtDevice
from weft.onnxruntime._values import OrtValue as OrtValue

SessionIOBinding = IOBinding
