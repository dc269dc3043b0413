"""A model's file or bytes, in the form that the native module reads."""

import os
import sys
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from weft._paths import encode_path

IN_MEMORY = b"<model>"
"""What messages call a model that has no file."""


class Source(NamedTuple):
    path: bytes
    contents: bytes | None = None
    """If present, an ONNX model. Its external data is then in the folder of `path`, if any."""
    entry: str = ""
    dims: Mapping[str, int] = MappingProxyType({})
    constants: Mapping[str, object] = MappingProxyType({})
    """Arrays that take the place of the inputs or initializers of their names."""
    state: tuple[tuple[str, str], ...] = ()
    last_rows: tuple[str, ...] = ()


def is_instance(given: object, package: str, class_name: str) -> bool:
    """Tests for a class of an optional package, without importing that."""
    module = sys.modules.get(package)
    return module is not None and isinstance(given, getattr(module, class_name))


def source_of(given: Any) -> Source | None:
    """Takes a path, the bytes of an ONNX model, or an `onnx.ModelProto`."""
    if isinstance(given, str | os.PathLike):
        return Source(encode_path(given))
    if isinstance(given, bytes | bytearray | memoryview):
        return Source(IN_MEMORY, bytes(given))
    if is_instance(given, "onnx", "ModelProto"):
        return Source(IN_MEMORY, given.SerializeToString())
    return None
