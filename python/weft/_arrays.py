"""The slow paths of passing arrays, which the native module calls."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from weft import _native

_DTYPES: dict[str, type[np.generic]] = {
    "bool": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "u8": np.uint8,
    "u16": np.uint16,
    "u32": np.uint32,
    "u64": np.uint64,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "index": np.int64,
}
_DLPACK_CPU = (1, 0)


class BFloat16Array(np.ndarray[Any, Any]):
    """An array of `bfloat16` that DLPack can pass on, which NumPy alone refuses to do."""

    def __dlpack__(self, /, **options: Any) -> Any:
        if self.dtype.name != "bfloat16":
            return super().__dlpack__(**options)
        capsule = self.view(np.uint16, np.ndarray).__dlpack__(**options)
        _native.relabel_as_bfloat16(capsule)
        return capsule


class _Capsule:
    """Offers a bare DLPack capsule to NumPy, which takes only producers."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **options: object) -> object:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name != "bf16":
        return np.dtype(_DTYPES[name])
    # This import takes most of a second, which a model with no `bf16` is spared.
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def class_and_dtype(name: str) -> tuple[type, np.dtype[Any]]:
    """What a result with elements of this type is made of."""
    return BFloat16Array if name == "bf16" else np.ndarray, numpy_dtype(name)


def _from_numbers(source: object, name: str, dtype: str) -> NDArray[Any]:
    """Python's numbers have no width, so they take that of the input, if they fit it."""
    try:
        natural = np.asarray(source)
    except ValueError as error:
        raise ValueError(f"`{name}` is no tensor: {error}") from None
    if natural.dtype.kind not in "biuf":
        raise TypeError(f"`{name}` must be an array or numbers, but is {type(source).__name__}")
    if not dtype:
        return natural
    with np.errstate(invalid="ignore"):
        converted = natural.astype(numpy_dtype(dtype))
    if converted.dtype.kind in "biu" and not np.array_equal(converted, natural):
        raise ValueError(f"`{name}` has a number that {dtype} cannot hold")
    return converted


def dense(source: Any, name: str, dtype: str) -> NDArray[Any]:
    """`source` as an aligned, row-major array in the machine's byte order."""
    array: NDArray[Any]
    if type(source).__name__ == "PyCapsule":
        source = _Capsule(source)
    if isinstance(source, np.ndarray | np.generic):
        array = np.asarray(source)
    elif hasattr(source, "__dlpack__"):
        try:
            array = np.from_dlpack(source)
        except (BufferError, RuntimeError, ValueError) as error:
            needed = "a tensor on the CPU, and row-major if NumPy lacks its dtype"
            raise TypeError(f"`{name}` must be {needed}; DLPack says: {error}") from error
    elif hasattr(source, "__array__") or isinstance(source, memoryview):
        array = np.asarray(source)
    else:
        array = _from_numbers(source, name, dtype)
    native = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    return np.require(array, native, ["C_CONTIGUOUS", "ALIGNED"])
