"""Inputs and outputs that stay bound from one call to the next."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from weft._errors import CancelledError, Error, UnsupportedError
from weft.onnxruntime._errors import BindingError
from weft.onnxruntime._run_options import RunOptions
from weft.onnxruntime._values import OrtValue, array_at, check_is_cpu

if TYPE_CHECKING:
    from weft.onnxruntime._session import InferenceSession


def _checked_name(name: str, known: Sequence[str], role: str) -> str:
    if name not in known:
        raise BindingError(f"the model has no {role} `{name}`; it has {', '.join(known)}")
    return name


class IOBinding:
    """A bound tensor is read or written where it lies, at each call."""

    def __init__(self, session: InferenceSession) -> None:
        self._session = session
        self._input_names = (*session._input_names, *sorted(session._model._defaults))
        self._output_names = session._output_names
        self._inputs: dict[str, OrtValue] = {}
        # The caller's buffer for each bound output, or None where Weft is to make one.
        self._buffers: dict[str, OrtValue | None] = {}
        self._results: dict[str, OrtValue] = {}

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[_checked_name(name, self._input_names, "input")] = ortvalue

    def bind_cpu_input(self, name: str, arr_on_cpu: NDArray[Any]) -> None:
        self.bind_ortvalue_input(name, OrtValue(arr_on_cpu))

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: Any,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        check_is_cpu(device_type)
        self.bind_cpu_input(name, array_at(buffer_ptr, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._buffers[_checked_name(name, self._output_names, "output")] = ortvalue
        self._results[name] = ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: Any = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        check_is_cpu(device_type)
        if buffer_ptr is None:
            self._buffers[_checked_name(name, self._output_names, "output")] = None
            self._results.pop(name, None)
        elif element_type is None or shape is None:
            raise ValueError("an output with a `buffer_ptr` needs its `element_type` and `shape`")
        else:
            self.bind_ortvalue_output(name, OrtValue(array_at(buffer_ptr, element_type, shape)))

    def get_outputs(self) -> list[OrtValue]:
        """Gives them in the order in which they were bound."""
        if missing := self._buffers.keys() - self._results.keys():
            raise BindingError(f"the output `{min(missing)}` has no value until the model has run")
        return [self._results[name] for name in self._buffers]

    def copy_outputs_to_cpu(self) -> list[NDArray[Any]]:
        return [value.numpy().copy() for value in self.get_outputs()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._buffers.clear()
        self._results.clear()

    def synchronize_inputs(self) -> None:
        """The CPU has nothing to wait for."""

    def synchronize_outputs(self) -> None:
        """The CPU has nothing to wait for."""

    def _run(self, run_options: RunOptions | None) -> None:
        if not self._buffers:
            raise BindingError("no output is bound; call `bind_output`")
        feed = {name: value.numpy() for name, value in self._inputs.items()}
        buffers = {name: value.numpy() for name, value in self._buffers.items() if value}
        # A decoder binds its cache as an input and an output, but kernels may not overwrite inputs.
        direct = {
            name: buffer
            for name, buffer in buffers.items()
            if not any(np.may_share_memory(buffer, array) for array in feed.values())
        }
        try:
            results = self._session._run(list(self._buffers), feed, run_options, direct)
        except (CancelledError, UnsupportedError):
            raise
        except Error as error:
            raise BindingError(str(error)) from None
        for name, result in zip(self._buffers, results, strict=True):
            if name not in direct:
                self._deliver(name, result)

    def _deliver(self, name: str, result: NDArray[Any]) -> None:
        """As in ONNX Runtime, a value from `get_outputs` shows the results of later calls too."""
        place = self._results[name].numpy() if name in self._results else None
        if place is not None and (place.dtype, place.shape) == (result.dtype, result.shape):
            place[...] = result
        elif place is not None and self._buffers[name] is not None:
            raise BindingError(
                f"the output `{name}` is {result.dtype} of shape {result.shape}, "
                f"but its buffer is {place.dtype} of shape {place.shape}"
            )
        else:
            self._results[name] = OrtValue(result)
