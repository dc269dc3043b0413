"""Tensors as ONNX Runtime wraps them. Each is a NumPy array in the CPU's memory."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from weft import _arrays, _native
from weft.onnxruntime._element_types import BY_NUMBER, BY_NUMPY_NAME
from weft.onnxruntime._errors import BindingError


def check_is_cpu(device_type: str) -> None:
    if device_type != "cpu":
        raise BindingError(f"Weft keeps tensors on the device 'cpu', and not on {device_type!r}")


def _to_dtype(element_type: Any) -> np.dtype[Any]:
    """Takes what NumPy takes for a dtype, or the number of one of ONNX's."""
    if not isinstance(element_type, int):
        dtype: np.dtype[Any] = np.dtype(element_type)
        return dtype
    if element_type not in BY_NUMBER:
        raise BindingError(f"Weft has no tensors of ONNX's element type {element_type}")
    return _arrays.numpy_dtype(BY_NUMBER[element_type].weft_name)


def array_at(address: int, element_type: Any, shape: Sequence[int]) -> NDArray[Any]:
    """Views memory that the caller keeps alive."""
    dtype = _to_dtype(element_type)
    if any(size < 0 for size in shape):
        raise BindingError(f"the shape {list(shape)} has a negative size")
    if math.prod(shape) == 0:
        return np.empty(shape, dtype)
    if not address:
        raise BindingError("the buffer's address is null")
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)


class OrtDevice:
    """The CPU."""

    @classmethod
    def make(cls, ort_device_name: str, device_id: int, vendor_id: int = -1) -> Self:
        check_is_cpu(ort_device_name)
        return cls()

    def device_id(self) -> int:
        return 0

    def device_type(self) -> int:
        return 0


class OrtValue:
    """It shares the memory of the array that it is made from, unless that is strided."""

    def __init__(self, array: object) -> None:
        self._array = _native.as_array(array, "the value")

    @classmethod
    def ortvalue_from_numpy(
        cls,
        numpy_obj: NDArray[Any],
        /,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> Self:
        check_is_cpu(device_type)
        return cls(numpy_obj)

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(
        cls, data: NDArray[Any], /, onnx_element_type: int
    ) -> Self:
        """Reads the same bits as another type."""
        dtype = _to_dtype(onnx_element_type)
        if dtype.itemsize != data.itemsize:
            raise BindingError(f"{data.dtype} cannot be read as {dtype}, which has another width")
        return cls(data.view(dtype))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: Any,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> Self:
        check_is_cpu(device_type)
        return cls(np.zeros(shape, _to_dtype(element_type)))

    @classmethod
    def from_dlpack(cls, data: object, /) -> Self:
        return cls(data)

    def numpy(self) -> NDArray[Any]:
        return self._array.view()

    def update_inplace(self, data: NDArray[Any] | OrtValue) -> None:
        new = np.asarray(data)
        if new.dtype != self._array.dtype or new.size != self._array.size:
            raise BindingError(
                f"a value of {self._array.size} {self._array.dtype} "
                f"cannot take {new.size} {new.dtype}"
            )
        self._array[...] = new.reshape(self._array.shape)

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def data_type(self) -> str:
        return BY_NUMPY_NAME[self._array.dtype.name].tensor_name

    def element_type(self) -> int:
        return BY_NUMPY_NAME[self._array.dtype.name].number

    def data_ptr(self) -> int:
        return self._array.ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self._array.nbytes

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return True

    def is_tensor(self) -> bool:
        return True

    def is_sparse_tensor(self) -> bool:
        return False

    def is_tensor_sequence(self) -> bool:
        return False

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.numpy(), dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()
