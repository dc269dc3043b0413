"""Offering a Python callable, or a C function, to the programs that declare it `extern`."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable
from typing import Any

from weft import _native

# By the letter that ctypes has for each.
_C_TYPES = {
    "?": "bool",
    "b": "signed char",
    "B": "unsigned char",
    "h": "short",
    "H": "unsigned short",
    "i": "int",
    "I": "unsigned int",
    "l": "long",
    "L": "unsigned long",
    "q": "long long",
    "Q": "unsigned long long",
    "f": "float",
    "d": "double",
    "P": "void*",
    "z": "char*",
}

# A function's code, or its library, would go with it.
_kept_alive: list[object] = []


def _spelled(c_type: Any) -> str:
    if c_type is None:
        return "void"
    inner = getattr(c_type, "_type_", None)
    if isinstance(inner, type) and issubclass(c_type, ctypes._Pointer):
        return _spelled(inner) + "*"
    if isinstance(inner, str) and inner in _C_TYPES:
        return _C_TYPES[inner]
    raise TypeError(f"Weft cannot pass {c_type!r}; use a number, or a pointer to numbers")


def _register_c_function(name: str, function: Any) -> None:
    if function.argtypes is None:
        raise TypeError(f"set `argtypes` and `restype` of {name}, since C does not record them")
    if function._flags_ & ctypes._FUNCFLAG_PYTHONAPI:  # type: ignore[attr-defined]
        raise TypeError(f"{name} needs the GIL, so call it from a Python function")
    params = ", ".join(map(_spelled, function.argtypes))
    address = ctypes.cast(function, ctypes.c_void_p).value or 0
    _native.register_c_function(f"{_spelled(function.restype)} {name}({params})", address)
    _kept_alive.append(function)


def register_external(
    name: str, function: Callable[..., Any], *, writes: Iterable[int] = ()
) -> None:
    """Makes `function` the external function `name`, also for models that are already compiled.

    A function of ctypes needs its `argtypes` and `restype`, and is called without the GIL. Any
    other gets numbers, strings, lists for shapes, and read-only copies of tensors. `writes` lists
    the positions of the tensors that it changes. A call fails unless their parameters are `mut`.
    """
    if isinstance(function, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        _register_c_function(name, function)
    elif callable(function):
        _native.register_callable(name, lambda args: function(*args), tuple(writes))
    else:
        raise TypeError(f"expected a function, but got {type(function).__name__}")
