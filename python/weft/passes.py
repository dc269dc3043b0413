"""Pipelines of passes, which may be Weft's own or written in Python."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from weft import _native
from weft._errors import Error
from weft.ir import Function, Module, Span

__all__ = ["Context", "Report", "register", "run", "summaries", "validate"]


class Context:
    """What a pass is handed beside the module."""

    def __init__(self, strict_fp: bool, options: Mapping[str, list[int]]) -> None:
        self.strict_fp = strict_fp
        """Whether the pass must keep the result of every float operation."""
        self.options = options
        """Those of `name(factor=4, sizes=[2, 2])`. A number is a list of one."""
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
    options: tuple[str, ...]
    edit: _Edit

    def run(
        self, functions: Mapping[str, Function], strict_fp: bool, options: dict[str, list[int]]
    ) -> tuple[Module, list[tuple[Span, str]]]:
        context = Context(strict_fp, options)
        result = self.edit(Module(functions), context)
        if not isinstance(result, Module):
            got = type(result).__name__
            raise TypeError(f"the pass `{self.name}` must return Module, but returned {got}")
        return result, context._remarks


_BUILT_IN = dict(_native.registered_passes())
_in_python: dict[str, _Pass] = {}
_offered_to_command: dict[str, _Pass] = {}


def register(name: str, *, options: Sequence[str] = ()) -> Callable[[_EditT], _EditT]:
    """Decorates a function from a module and a `Context` to a module, making it the pass `name`.

    The first line of its docstring is the summary. It replaces any Python pass of that name.
    """
    if isinstance(options, str):
        raise TypeError("`options` must be a list of names")
    for word in (name, *options):
        if not re.fullmatch(r"[A-Za-z0-9_-]+", word):
            raise ValueError(f"a name has only letters, digits, - and _, unlike `{word}`")
    if name in _BUILT_IN:
        raise ValueError(f"Weft already has a pass `{name}`")

    def decorate(edit: _EditT) -> _EditT:
        summary = (edit.__doc__ or "").strip().partition("\n")[0]
        _in_python[name] = _Pass(name, summary, tuple(options), edit)
        return edit

    return decorate


def summaries() -> dict[str, str]:
    """What each pass does, by its name."""
    return _BUILT_IN | {name: each.summary for name, each in _in_python.items()}


def run(
    module: Module,
    pipeline: str,
    *,
    strict_fp: bool = False,
    on_remark: Callable[[Span, str], object] | None = None,
) -> Module:
    """Runs a list of passes, such as `"tile(sizes=[2]), simplify"`."""
    functions, remarks = _native.run_passes(module, pipeline, [*_in_python.values()], strict_fp)
    if on_remark is not None:
        for span, text in remarks:
            on_remark(span, text)
    return Module(functions)


def validate(module: Module, pipeline: str, *, strict_fp: bool = False) -> Report:
    """Runs the passes, and raises `ValidationError` at the first that changes a result."""
    functions, compared, not_compared = _native.validate(
        module, pipeline, [*_in_python.values()], strict_fp
    )
    return Report(Module(functions), compared, not_compared)


def _offer_to_command() -> None:
    for name, each in _in_python.items():
        if name not in _offered_to_command:
            _native.register_pass(each)
            _offered_to_command[name] = each
        elif _offered_to_command[name] is not each:
            raise Error(f"the pass `{name}` was replaced after `weft.main` had first run")
