"""ONNX Runtime's exceptions. Each is a `weft.Error` too."""

# ONNX Runtime chose these names.
# ruff: noqa: N818

from weft._errors import CancelledError, Error, FormatError, UnsupportedError


class Fail(Error):
    """A model could not be loaded, or failed while it ran."""


class InvalidArgument(Error):
    """An input or an option does not fit the model."""


class InvalidGraph(Error):
    """A model breaks ONNX's rules."""


class InvalidProtobuf(FormatError):
    """A file is no ONNX model, or is damaged."""


class NoSuchFile(Error):
    """A model's file does not exist."""


class NotImplemented(UnsupportedError):
    """Weft lacks a feature of the model, or cannot honour an option."""


class RuntimeException(Error):
    """An op threw an exception."""


class OpFailure(Fail, InvalidArgument, RuntimeException):
    """ONNX Runtime raises any of these three for an op that fails, by which op it is."""


class InvalidModel(InvalidGraph, Fail, InvalidArgument):
    """ONNX Runtime raises any of these three for a faulty model, by the step that finds it."""


class Terminated(Fail, CancelledError, RuntimeError):
    """`RunOptions.terminate` stopped a call. With a binding, ONNX Runtime raises `RuntimeError`."""


class MissingInput(InvalidArgument, ValueError):
    """A feed lacks an input, for which ONNX Runtime raises `ValueError`."""


class BindingError(Fail, RuntimeError):
    """A binding or a value is misused, for which ONNX Runtime raises `RuntimeError`."""


class EngineError(Error):
    """Programs name it in `except`. Weft never raises it."""


class EPFail(Error):
    """Programs name it in `except`. Weft never raises it."""


class ModelLoaded(Error):
    """Programs name it in `except`. Weft never raises it."""


class NoModel(Error):
    """Programs name it in `except`. Weft never raises it."""


class NotFound(Error):
    """Programs name it in `except`. Weft never raises it."""
