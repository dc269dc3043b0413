"""CLBlast's SGEMM on the first OpenCL device, through the two libraries' C interfaces."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_float, c_size_t, c_uint64, c_void_p
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.float32]

_ANY_DEVICE, _DEVICE_NAME, _READ_WRITE = 0xFFFFFFFF, 0x102B, 1
_ROW_MAJOR, _NO_TRANSPOSE = 101, 111


def _check(code: int) -> None:
    if code != 0:
        raise OSError(f"OpenCL error {code}")


def sgemm(a: Array, b: Array, c: Array) -> tuple[str, Callable[[], None]]:
    """The device's name, and a call that uploads `a` and `b` and downloads `c`, as Weft's does."""
    cl, blas = ctypes.CDLL("libOpenCL.so.1"), ctypes.CDLL("libclblast.so.1")

    def create(kind: str, *arguments: Any) -> c_void_p:
        function, code = cl[f"clCreate{kind}"], ctypes.c_int()
        function.restype = c_void_p
        made = c_void_p(function(*arguments, byref(code)))
        _check(code.value)
        return made

    platform, device, name = c_void_p(), c_void_p(), ctypes.create_string_buffer(1024)
    _check(cl.clGetPlatformIDs(1, byref(platform), None))
    _check(cl.clGetDeviceIDs(platform, c_uint64(_ANY_DEVICE), 1, byref(device), None))
    _check(cl.clGetDeviceInfo(device, _DEVICE_NAME, c_size_t(len(name)), name, None))
    context = create("Context", None, 1, byref(device), None, None)
    queue = create("CommandQueue", context, device, c_uint64(0))
    on_a, on_b, on_c = (
        create("Buffer", context, c_uint64(_READ_WRITE), c_size_t(each.nbytes), None)
        for each in (a, b, c)
    )
    m, k, n, zero = map(c_size_t, (*a.shape, b.shape[1], 0))

    def copy(function: Any, buffer: c_void_p, array: Array, waits: bool) -> None:
        data = array.ctypes.data_as(c_void_p)
        _check(function(queue, buffer, waits, zero, c_size_t(array.nbytes), data, 0, None, None))

    def call() -> None:
        copy(cl.clEnqueueWriteBuffer, on_a, a, waits=False)
        copy(cl.clEnqueueWriteBuffer, on_b, b, waits=False)
        shape = (_ROW_MAJOR, _NO_TRANSPOSE, _NO_TRANSPOSE, m, n, k)
        operands = (c_float(1), on_a, zero, k, on_b, zero, n, c_float(0), on_c, zero, n)
        _check(blas.CLBlastSgemm(*shape, *operands, byref(queue), None))
        copy(cl.clEnqueueReadBuffer, on_c, c, waits=True)

    return name.value.decode(), call
