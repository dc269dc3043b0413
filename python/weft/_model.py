"""A compiled model, and calling it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from weft import _native
from weft._conditions import SizeCondition
from weft._errors import Error
from weft._options import Options

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from weft import ir


class Port(NamedTuple):
    """An input or an output. A scalar has the shape `()`."""

    name: str
    dtype: ir.DType
    shape: tuple[int | str | None, ...] | None
    """Each dimension's size, or else its name, or else None. None if the rank is unknown."""


class Model:
    """A compiled model, which `weft.compile` makes. Any number of threads may call it at once."""

    __module__ = "weft"

    def __init__(
        self, native: _native.Model, options: Options, conditions: tuple[SizeCondition, ...] = ()
    ) -> None:
        self._run = self._check_and_run if conditions else native.run
        self._conditions = conditions
        self._native = native
        self._options = options
        self._inputs = tuple(Port(*port) for port in native.inputs())
        self._outputs = tuple(Port(*port) for port in native.outputs())
        self._input_names = tuple(port.name for port in self._inputs)
        self._output_names = tuple(port.name for port in self._outputs)

    @property
    def inputs(self) -> tuple[Port, ...]:
        return self._inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        return self._outputs

    def __call__(self, /, *inputs: object, **named: object) -> Any:
        """Takes inputs by position or by name. Gives the only output, or else a tuple."""
        results = self._run(self._arrange_inputs(inputs, named) if named else inputs, (), None)
        return results[0] if len(results) == 1 else results

    def run(
        self,
        inputs: Sequence[object] | Mapping[str, object],
        out: Sequence[object] | Mapping[str, object] = (),
    ) -> tuple[NDArray[Any], ...]:
        """Gives every output. Those that have an array in `out` are written to it."""
        if not isinstance(inputs, tuple | list):
            inputs = self._arrange_inputs((), _as_mapping(inputs, "inputs"))
        if not isinstance(out, tuple | list):
            named = _as_mapping(out, "out")
            _refuse_unknown(named, self._output_names, "output")
            out = [named.get(name) for name in self._output_names]
        return self._run(tuple(inputs), tuple(out), None)

    def cancel(self) -> bool:
        """Makes the calls that are under way raise `CancelledError`. Gives whether there were any.

        It does not wait for them, and has no effect on later calls.
        """
        return self._native.cancel(None)

    def _check_and_run(
        self, inputs: tuple[object, ...], out: tuple[object, ...], group: object
    ) -> tuple[NDArray[Any], ...]:
        given = dict(zip(self._input_names, inputs, strict=False))
        for condition in self._conditions:
            condition.check(given)
        return self._native.run(inputs, out, group)

    def _arrange_inputs(
        self, leading: tuple[object, ...], named: Mapping[str, object]
    ) -> tuple[object, ...]:
        wanted = self._input_names[len(leading) :]
        if len(named) == len(wanted) and all(map(named.__contains__, wanted)):
            return leading + tuple(map(named.__getitem__, wanted))
        _refuse_unknown(named, self._input_names, "input")
        if repeated := [name for name in named if name not in wanted]:
            raise Error(f"the input `{repeated[0]}` is given twice")
        if missing := [name for name in wanted if name not in named]:
            raise Error(f"the input `{missing[0]}` is missing")
        raise Error("two inputs have one name, so pass them by position")

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._native.save(), tuple(self._options), self._conditions)

    def __repr__(self) -> str:
        return f"<weft.Model ({', '.join(self._input_names)}) -> ({', '.join(self._output_names)})>"


def _as_mapping(given: object, argument: str) -> Mapping[str, object]:
    # An array in place of a list of them would be taken apart by rows.
    if isinstance(given, dict | Mapping):
        return given
    raise TypeError(f"`{argument}` must be a list, a tuple or a dict, not {type(given).__name__}")


def _refuse_unknown(named: Mapping[str, object], known: Sequence[str], role: str) -> None:
    for name in named:
        if name not in known:
            raise Error(f"the model has no {role} `{name}`; it has {', '.join(known) or 'none'}")


def _restore(saved: bytes, fields: tuple[Any, ...], conditions: tuple[SizeCondition, ...]) -> Model:
    options = Options(*fields)
    return Model(_native.restore_model(saved, options), options, conditions)
