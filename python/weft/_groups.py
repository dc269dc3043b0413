"""Passes the values of ONNX that are no plain tensors, each as a group of them.

docs/onnx-values.md gives the tensors of each type.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weft import _native
from weft._arrays import numpy_dtype
from weft._port import Port

Array = NDArray[Any]

# ONNX's name of each type that Weft holds in a byte, and that of `ml_dtypes`.
_SMALL_TYPES = {
    "float8e4m3fn": "float8_e4m3fn",
    "float8e4m3fnuz": "float8_e4m3fnuz",
    "float8e5m2": "float8_e5m2",
    "float8e5m2fnuz": "float8_e5m2fnuz",
    "float8e8m0": "float8_e8m0fnu",
    "float4e2m1": "float4_e2m1fn",
    "int4": "int4",
    "uint4": "uint4",
    "int2": "int2",
    "uint2": "uint2",
}


def _encode(given: object, name: str) -> Array:
    items = np.asarray(given, None if isinstance(given, np.ndarray) else object)
    if items.dtype.kind not in "OSUT":
        raise TypeError(f"`{name}` must hold strings")
    # As in ONNX Runtime, the NaN or None that marks a missing category becomes its text.
    encoded = [item if isinstance(item, bytes) else str(item).encode() for item in items.flat]
    if any(b"\0" in item for item in encoded):
        raise ValueError(f"`{name}` has a string with a zero byte")
    strings = np.array(encoded, "S")
    return strings.view(np.uint8).reshape(*items.shape, strings.itemsize)


def _small_dtype(element: str) -> np.dtype[Any]:
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, _SMALL_TYPES[element]))
    return dtype


class Group:
    """An input or an output. `onnx_type` is as ONNX Runtime writes it."""

    def __init__(self, name: str, onnx_type: str, ports: Sequence[Port]) -> None:
        self._name, self._ports = name, ports
        words = onnx_type.replace(",", "(").rstrip(")").split("(")
        self._element = words[-1]
        self._has_string_keys = words[-3:-2] == ["string"]
        self.is_optional = words[0] == "optional"
        self._pack: Callable[[Any], Sequence[object]] = self._pack_tensor
        self._unpack: Callable[..., object] = self._unpack_tensor
        shape = ports[0].shape
        if "map" in words:
            self._pack, self._unpack, shape = self._pack_map, self._unpack_maps, None
        elif "seq" in words:
            self._pack, self._unpack, shape = self._pack_sequence, self._unpack_sequence, None
        elif self._element == "string":
            shape = shape and shape[:-1]
        self.is_plain = len(ports) == 1 and self._element not in ("string", *_SMALL_TYPES)
        self.port = ports[0] if self.is_plain else Port(name, onnx_type, shape)
        self.count = len(ports)

    def pack(self, given: object) -> Sequence[object]:
        if not self.is_optional:
            return self._pack(given)
        if given is not None:
            return *self._pack(given), True
        return [
            np.zeros(
                [size if isinstance(size, int) else 0 for size in port.shape or ()],
                numpy_dtype(port.dtype),
            )
            for port in self._ports
        ]

    def unpack(self, arrays: Sequence[Array]) -> object:
        if self.is_optional:
            return self._unpack(*arrays[:-1]) if arrays[-1] else None
        return self._unpack(*arrays)

    def _pack_tensor(self, given: Any) -> Sequence[object]:
        if self._element == "string":
            return (_encode(given, self._name),)
        if self._element not in _SMALL_TYPES:
            return (given,)
        holder, small = numpy_dtype(self._ports[0].dtype), _small_dtype(self._element)
        is_float = self._element.startswith("float")
        # ONNX Runtime takes the codes of small floats as bytes.
        if not isinstance(given, np.ndarray | np.generic) or given.dtype not in (
            (small, holder) if is_float else (small,)
        ):
            raise TypeError(f"`{self._name}` must be an array of ml_dtypes.{small.name}")
        return (given.view(holder) if is_float else given.astype(holder),)

    def _unpack_tensor(self, array: Array) -> Array:
        if self._element == "string":
            strings = np.array(_native.strings_of(array), object)
            return strings if array.ndim == 2 else strings.reshape(array.shape[:-1])
        if self._element not in _SMALL_TYPES:
            return array
        small = _small_dtype(self._element)
        return array.view(small) if self._element.startswith("float") else array.astype(small)

    def _pack_sequence(self, given: object) -> Sequence[object]:
        if not isinstance(given, list | tuple):
            raise TypeError(f"`{self._name}` must be a list, not {type(given).__name__}")
        dtype = numpy_dtype(self._ports[0].dtype)
        items = [_native.as_array(item, self._name) for item in given]
        if any(item.dtype != dtype for item in items):
            raise TypeError(f"`{self._name}` must hold arrays of {dtype}")
        declared = self._ports[1].shape[1] if self._ports[1].shape else None
        rank = max((item.ndim for item in items), default=declared if type(declared) is int else 0)
        shapes = [(-1,) * (rank - item.ndim) + item.shape for item in items]
        return (
            np.concatenate([np.empty(0, dtype), *items], axis=None),
            np.array(shapes, np.int64).reshape(len(items), rank),
        )

    def _unpack_sequence(self, elements: Array, rows: Array) -> list[Array]:
        shapes = [[size for size in row if size >= 0] for row in rows.tolist()]
        starts = itertools.pairwise(itertools.accumulate(map(math.prod, shapes), initial=0))
        return [elements[a:b].reshape(shape) for (a, b), shape in zip(starts, shapes, strict=True)]

    def _pack_map(self, given: object) -> Sequence[object]:
        # A program that has one row often passes it in a list.
        if isinstance(given, list) and len(given) == 1:
            given = given[0]
        if not isinstance(given, Mapping):
            raise TypeError(f"`{self._name}` must be a dict, not {type(given).__name__}")
        keys = _encode([*given], self._name) if self._has_string_keys else [*given]
        return keys, [*given.values()]

    def _unpack_maps(self, keys: Array, values: Array) -> object:
        names = _native.strings_of(keys) if self._has_string_keys else keys.tolist()
        if values.ndim == 1:
            return dict(zip(names, values.tolist(), strict=True))
        return _native.maps_of(names, values)


def groups_of(described: Sequence[tuple[str, str, int]], ports: Sequence[Port]) -> list[Group]:
    remaining = iter(ports)
    return [
        Group(name, onnx_type, [*itertools.islice(remaining, count)])
        for name, onnx_type, count in described
    ]
