"""The slow paths of passing arrays, which the native module calls."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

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
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "index": np.int64,
}


def numpy_dtype(name: str) -> np.dtype[Any]:
    return np.dtype(_DTYPES[name])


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
        converted = natural.astype(_DTYPES[dtype])
    if converted.dtype.kind in "biu" and not np.array_equal(converted, natural):
        raise ValueError(f"`{name}` has a number that {dtype} cannot hold")
    return converted


def dense(source: Any, name: str, dtype: str) -> NDArray[Any]:
    """`source` as an aligned, row-major array in the machine's byte order."""
    array: NDArray[Any]
    if isinstance(source, np.ndarray | np.generic):
        array = np.asarray(source)
    elif hasattr(source, "__dlpack__"):
        try:
            array = np.from_dlpack(source)
        except (BufferError, RuntimeError) as error:
            needed = "a tensor on the CPU, and row-major if NumPy lacks its dtype"
            raise TypeError(f"`{name}` must be {needed}; DLPack says: {error}") from error
    elif hasattr(source, "__array__") or isinstance(source, memoryview):
        array = np.asarray(source)
    else:
        array = _from_numbers(source, name, dtype)
    native = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    return np.require(array, native, ["C_CONTIGUOUS", "ALIGNED"])
