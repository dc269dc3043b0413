"""Pipelines of passes, which may be Weft's own or written in Python."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from weft import _native
from weft._errors import Error, InconclusiveError
from weft._options import checked_dims, checked_options
from weft.ir import Function, Module, Span

__all__ = ["Context", "Report", "expand", "register", "run", "summaries", "validate"]


class Context:
    """What a pass is handed beside the module."""

    def __init__(self, strict_fp: bool, options: Mapping[str, Any]) -> None:
        self.strict_fp = strict_fp
        """Whether the pass must keep the result of every float operation."""
        self.options = options
        """Those that were given, as in `name(sizes=[2, 2], scale=0.5)`, in their declared types."""
        self._remarks: list[tuple[Span, str]] = []

    def remark(self, span: Span, text: str) -> None:
        """Says what the pass did, or why it declined."""
        if not isinstance(span, Span):
            raise TypeError(f"expected Span, but got {type(span).__name__}")
        self._remarks.append((span, str(text)))


class Report(NamedTuple):
    """The result of the passes, and a line for each thing that was or was not compared."""

    module: Module
    compared: list[str]
    not_compared: list[str]


_Edit = Callable[[Module, Context], Module]
_EditT = TypeVar("_EditT", bound=_Edit)


class _Pass(NamedTuple):
    name: str
    summary: str
    options: dict[str, type]
    edit: _Edit

    @property
    def integers(self) -> list[str]:
        return [name for name, kind in self.options.items() if kind in (int, list)]

    @property
    def floats(self) -> list[str]:
        return [name for name, kind in self.options.items() if kind is float]

    @property
    def strings(self) -> list[str]:
        return [name for name, kind in self.options.items() if kind is str]

    def run(
        self, functions: Mapping[str, Function], strict_fp: bool, options: dict[str, Any]
    ) -> tuple[Module, list[tuple[Span, str]]]:
        for name, value in options.items():
            if self.options.get(name) is int:
                if len(value) != 1:
                    raise Error(f"the option `{name}` of `{self.name}` takes one integer")
                options[name] = value[0]
        context = Context(strict_fp, options)
        result = self.edit(Module(functions), context)
        if not isinstance(result, Module):
            got = type(result).__name__
            raise TypeError(f"the pass `{self.name}` must return Module, but returned {got}")
        return result, context._remarks


class _Validation(NamedTuple):
    entry: str
    inputs: Sequence[object] | dict[str, object] | None
    dims: dict[str, int]
    tolerance: tuple[float, float] | None
    strict_fp: bool


_BUILT_IN = dict(_native.registered_passes())
_in_python: dict[str, _Pass] = {}
_offered_to_command: dict[str, _Pass] = {}


def register(
    name: str, *, options: Sequence[str] | Mapping[str, type] = ()
) -> Callable[[_EditT], _EditT]:
    """Decorates a function from a module and a `Context` to a module, making it the pass `name`.

    The first line of its docstring is the summary. It replaces any Python pass of that name.
    `options` maps each option to `int`, `float`, `str`, or `list` for a list of integers. Bare
    names are all lists.
    """
    if isinstance(options, str):
        raise TypeError("`options` must be a list of names")
    kinds: dict[str, type] = (
        dict(options) if isinstance(options, Mapping) else dict.fromkeys(options, list)
    )
    for word, kind in kinds.items():
        if kind not in (int, float, str, list):
            raise TypeError(f"the option `{word}` must be of int, float, str or list")
    for word in (name, *options):
        if not re.fullmatch(r"[A-Za-z0-9_-]+", word):
            raise ValueError(f"a name has only letters, digits, - and _, unlike `{word}`")
    if name in _BUILT_IN or name == "default":
        raise ValueError(f"Weft already has a pass `{name}`")

    def decorate(edit: _EditT) -> _EditT:
        summary = (edit.__doc__ or "").strip().partition("\n")[0]
        _in_python[name] = _Pass(name, summary, kinds, edit)
        return edit

    return decorate


def summaries() -> dict[str, str]:
    """What each pass does, by its name."""
    return _BUILT_IN | {name: each.summary for name, each in _in_python.items()}


def expand(pipeline: str = "default", **options: Any) -> str:
    """Writes a list of passes out, as `weft.compile` would run it under those options."""
    return _native.expand_passes(checked_options(passes=pipeline, **options))


def run(
    module: Module,
    pipeline: str,
    *,
    strict_fp: bool = False,
    on_remark: Callable[[Span, str], object] | None = None,
) -> Module:
    """Runs a list of passes, such as `"tile(sizes=[2]), simplify"`."""
    functions, remarks = _native.run_passes(module, pipeline, strict_fp)
    if on_remark is not None:
        for span, text in remarks:
            on_remark(span, text)
    return Module(functions)


def validate(
    module: Module,
    pipeline: str,
    *,
    entry: str | None = None,
    inputs: Sequence[object] | Mapping[str, object] | None = None,
    dims: Mapping[str, int] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    strict_fp: bool = False,
) -> Report:
    """Runs the passes, and raises `ValidationError` at the first that changes a result.

    It calls `entry`, or else every public function, on `inputs`, or else on made-up ones. `dims`
    fixes symbols first, as in `weft.compile`. `rtol` and `atol` allow for a pass that is lossy on
    purpose. If the program has a race or nothing can be compared, it raises `InconclusiveError`.
    """
    if not isinstance(inputs, tuple | list | Mapping | None):
        raise TypeError(f"`inputs` must be a list, a tuple or a dict, not {type(inputs).__name__}")
    for name, number in (("rtol", rtol), ("atol", atol)):
        if number is not None and not 0 <= number < math.inf:
            raise ValueError(f"`{name}` must be a number of 0 or more, but is {number}")
    asked = _Validation(
        entry=entry or "",
        inputs=dict(inputs) if isinstance(inputs, Mapping) else inputs,
        dims=checked_dims(dims),
        tolerance=None if rtol is None and atol is None else (float(rtol or 0), float(atol or 0)),
        strict_fp=bool(strict_fp),
    )
    functions, compared, not_compared, inconclusive = _native.validate(module, pipeline, asked)
    if inconclusive:
        raise InconclusiveError(f"validation is inconclusive: {inconclusive}")
    return Report(Module(functions), compared, not_compared)


def _offer_to_command() -> None:
    for name, each in _in_python.items():
        if name not in _offered_to_command:
            _native.register_pass(each)
            _offered_to_command[name] = each
        elif _offered_to_command[name] is not each:
            raise Error(f"the pass `{name}` was replaced after `weft.main` had first run")
