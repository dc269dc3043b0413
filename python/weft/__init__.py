"""Weft, a tensor compiler: compile and run models, and write passes."""

import importlib
from typing import TYPE_CHECKING

from weft._compile import compile
from weft._errors import (
    CancelledError,
    Error,
    FormatError,
    InconclusiveError,
    UnsupportedError,
    ValidationError,
)
from weft._model import Model
from weft._native import DeviceArray, __version__
from weft._port import Port

if TYPE_CHECKING:
    from weft import analysis, ir, onnxruntime, ops, passes
    from weft._command import main
    from weft._export import export_onnx
    from weft._generation.generator import Generator
    from weft._schedule import Schedule
    from weft.onnxruntime import InferenceSession, NodeArg

__all__ = [
    "CancelledError",
    "DeviceArray",
    "Error",
    "FormatError",
    "Generator",
    "InconclusiveError",
    "InferenceSession",
    "Model",
    "NodeArg",
    "Port",
    "Schedule",
    "UnsupportedError",
    "ValidationError",
    "__version__",
    "analysis",
    "compile",
    "export_onnx",
    "ir",
    "main",
    "onnxruntime",
    "ops",
    "passes",
]

# These are imported on first use, so that a program which only runs a model starts sooner.
_SUBMODULES = ("analysis", "ir", "onnxruntime", "ops", "passes")
_HOMES = {
    "Generator": "_generation.generator",
    "InferenceSession": "onnxruntime",
    "NodeArg": "onnxruntime",
    "export_onnx": "_export",
    "Schedule": "_schedule",
    "main": "_command",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return importlib.import_module(f"weft.{name}")
        if name in _HOMES:
            return getattr(importlib.import_module(f"weft.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'weft' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
