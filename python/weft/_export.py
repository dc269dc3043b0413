"""Writing a module as an ONNX model."""

import operator

from weft import _native
from weft._paths import Path, encode_path
from weft.ir import Module


def export_onnx(
    module: Module, path: Path, *, entry: str | None = None, max_inline_bytes: int = 2**30
) -> None:
    """Writes a graph-level module as an ONNX model of standard ops.

    `entry` names the function, by default `main` or the only one. Weights of more than
    `max_inline_bytes` in all go to a second file, whose name is `path` with `.data` added.
    What ONNX cannot say raises `UnsupportedError`, with its name and its place. After any error,
    the files are as they were.
    """
    if not isinstance(module, Module):
        raise TypeError(f"expected a Module, as from weft.ir.load, not {type(module).__name__}")
    limit = operator.index(max_inline_bytes)
    if limit < 0:
        raise ValueError(f"max_inline_bytes must not be negative, but is {limit}")
    _native.export_onnx(module, encode_path(path), entry or "", min(limit, 2**62))
