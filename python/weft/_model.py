"""A compiled model, and calling it."""

from __future__ import annotations

import operator
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from weft import _native
from weft._conditions import SizeCondition
from weft._errors import Error
from weft._options import Options, checked_seed
from weft._port import Port
from weft._source import Source

if TYPE_CHECKING:
    from weft._groups import Group

# Each set of defaults that calls override is a compilation, with its own weights.
_MOST_OVERRIDDEN = 8


def _groups(described: Sequence[tuple[str, str, int]], ports: Sequence[Port]) -> list[Group]:
    if not described:
        return []
    # A model of plain tensors is spared the import of NumPy until it is called.
    from weft._groups import groups_of

    return groups_of(described, ports)


class Model:
    """A compiled model, which `weft.compile` makes. Any number of threads may call it at once.

    One that has state serves one call at a time.
    """

    __module__ = "weft"

    def __init__(
        self,
        native: _native.Model,
        options: Options,
        conditions: tuple[SizeCondition, ...] = (),
        source: Source | None = None,
    ) -> None:
        self._conditions = conditions
        self._native = native
        self._options = options
        self._source = source if native.awaits_call() else None
        inputs = tuple(Port(*port) for port in native.inputs())
        outputs = tuple(Port(*port) for port in native.outputs())
        self._input_groups, self._output_groups = map(_groups, native.groups(), (inputs, outputs))
        self._inputs = tuple(group.port for group in self._input_groups) or inputs
        self._outputs = tuple(group.port for group in self._output_groups) or outputs
        self._input_names = tuple(port.name for port in self._inputs)
        self._output_names = tuple(port.name for port in self._outputs)
        self._optional_names = {
            group.port.name for group in self._input_groups if group.is_optional
        }
        self._defaults = frozenset(native.defaults())
        self._overridden: dict[frozenset[str], Model] = {}
        is_plain = not (conditions or self._input_groups or self._output_groups)
        # A bound method of its own would keep the model alive until the next collection.
        self._run_plain = native.run if is_plain else None
        native.set_seed(options.seed)

    @property
    def inputs(self) -> tuple[Port, ...]:
        return self._inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        return self._outputs

    @property
    def seed(self) -> int | None:
        """What the random ops of each call draw from. With None, each call has a new seed."""
        return self._options.seed

    @seed.setter
    def seed(self, seed: int | None) -> None:
        self._options = self._options._replace(seed=checked_seed(seed))
        self._native.set_seed(self._options.seed)
        for model in list(self._overridden.values()):
            model.seed = seed

    def __call__(self, /, *inputs: object, **named: object) -> Any:
        """Takes inputs by position or by name. Gives the only output, or else a tuple."""
        model = self
        if named:
            model, inputs = self._arrange_inputs(inputs, named)
        results = (model._run_plain or model._run)(inputs, (), None)
        return results[0] if len(results) == 1 else results

    def run(
        self,
        inputs: Sequence[object] | Mapping[str, object],
        out: Sequence[object] | Mapping[str, object] = (),
        *,
        on_device: bool = False,
    ) -> tuple[Any, ...]:
        """Gives every output. Those that have an array in `out` are written to it.

        Under `on_device`, each other tensor is a `DeviceArray`.
        """
        model = self
        if not isinstance(inputs, tuple | list):
            model, inputs = self._arrange_inputs((), _as_mapping(inputs, "inputs"))
        if not isinstance(out, tuple | list):
            named = _as_mapping(out, "out")
            _refuse_unknown(named, self._output_names, "output")
            out = [named.get(name) for name in self._output_names]
        if on_device:
            given = out or [None] * len(self._outputs)
            out = [_native.DeviceArray if place is None else place for place in given]
        return (model._run_plain or model._run)(tuple(inputs), tuple(out), None)

    @property
    def state_length(self) -> int:
        """The positions, such as tokens, that the model's state holds."""
        return self._native.state_length()

    def rewind(self, length: int = 0) -> None:
        """Keeps the first `length` positions of the state. With 0, it starts again."""
        self._native.rewind(operator.index(length))

    def new_session(self) -> Model:
        """A model with the same code and weights, and an empty state of its own."""
        return Model(self._native.new_session(), self._options, self._conditions, self._source)

    def cancel(self) -> bool:
        """Makes the calls that are under way raise `CancelledError`. Gives whether there were any.

        It does not wait for them, and has no effect on later calls.
        """
        stopped = [model._native.cancel(None) for model in (self, *self._overridden.values())]
        return any(stopped)

    def _run(
        self, inputs: tuple[object, ...], out: tuple[object, ...], group: object
    ) -> tuple[Any, ...]:
        for condition in self._conditions:
            condition.check(dict(zip(self._input_names, inputs, strict=False)))
        if self._input_groups:
            pairs = _paired(self._input_groups, inputs, "input")
            inputs = tuple(part for each, given in pairs for part in each.pack(given))
        if not self._output_groups:
            return self._native.run(inputs, out, group)
        arrays = self._native.run(inputs, out and self._places(out), group)
        results, first = [], 0
        for each in self._output_groups:
            end = first + each.count
            results.append(arrays[first] if each.is_plain else each.unpack(arrays[first:end]))
            first = end
        return tuple(results)

    def _places(self, out: tuple[object, ...]) -> tuple[object, ...]:
        places = []
        for group, place in _paired(self._output_groups, out, "output"):
            if not (group.is_plain or place is None or place is _native.DeviceArray):
                name, dtype, _ = group.port
                raise Error(f"the output `{name}` is {dtype}, which cannot be written to an array")
            places += [place if group.is_plain else None] * group.count
        return tuple(places)

    def _overriding(self, names: Collection[str]) -> Model:
        """The model in which those of `names` that have a default are inputs too."""
        fed = self._defaults.intersection(names)
        if not fed:
            return self
        model = self._overridden.pop(fed, None) or Model(
            self._native.with_inputs(sorted(fed)), self._options, self._conditions
        )
        self._overridden[fed] = model
        for oldest in list(self._overridden)[:-_MOST_OVERRIDDEN]:
            self._overridden.pop(oldest, None)
        return model

    def _arrange_inputs(
        self, leading: tuple[object, ...], named: Mapping[str, object]
    ) -> tuple[Model, tuple[object, ...]]:
        wanted = self._input_names[len(leading) :]
        if len(named) == len(wanted) and all(map(named.__contains__, wanted)):
            return self, leading + tuple(map(named.__getitem__, wanted))
        _refuse_unknown(named.keys() - self._defaults, self._input_names, "input")
        if repeated := [name for name in self._input_names[: len(leading)] if name in named]:
            raise Error(f"the input `{repeated[0]}` is given twice")
        required = (name for name in wanted if name not in self._optional_names)
        if missing := [name for name in required if name not in named]:
            raise Error(f"the input `{missing[0]}` is missing")
        if len(set(self._input_names)) < len(self._input_names):
            raise Error("two inputs have one name, so pass them by position")
        model = self._overriding(named)
        given = {**dict(zip(self._input_names, leading, strict=False)), **named}
        return model, tuple(map(given.get, model._input_names))

    def __reduce__(self) -> tuple[Any, ...]:
        if self._source is None:
            return _restore, (self._native.save(), tuple(self._options), self._conditions)
        # Nothing is compiled before a call, so the copy starts from the source too.
        source = self._source._replace(
            dims=dict(self._source.dims), constants=dict(self._source.constants)
        )
        return _reopen, (source, tuple(self._options))

    def __repr__(self) -> str:
        return f"<weft.Model ({', '.join(self._input_names)}) -> ({', '.join(self._output_names)})>"


def _paired(
    groups: Sequence[Group], values: Sequence[object], role: str
) -> list[tuple[Group, object]]:
    if len(values) != len(groups):
        noun = role if len(groups) == 1 else role + "s"
        raise Error(f"the model has {len(groups)} {noun}, but got {len(values)}")
    return list(zip(groups, values, strict=True))


def _as_mapping(given: object, argument: str) -> Mapping[str, object]:
    # An array in place of a list of them would be taken apart by rows.
    if isinstance(given, dict | Mapping):
        return given
    raise TypeError(f"`{argument}` must be a list, a tuple or a dict, not {type(given).__name__}")


def _refuse_unknown(names: Collection[str], known: Sequence[str], role: str) -> None:
    for name in names:
        if name not in known:
            raise Error(f"the model has no {role} `{name}`; it has {', '.join(known) or 'none'}")


def _restore(saved: bytes, fields: tuple[Any, ...], conditions: tuple[SizeCondition, ...]) -> Model:
    options = Options(*fields)
    return Model(_native.restore_model(saved, options), options, conditions)


def _reopen(source: Source, fields: tuple[Any, ...]) -> Model:
    options = Options(*fields)
    return Model(_native.open_model(source, options, _native.Activity())[0], options, (), source)
