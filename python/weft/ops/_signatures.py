"""The operands and attributes of an op, from the parameters of its function."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from weft import ir
from weft.ops import _values

# In the order of `Arity`, and of `AttributeKind`, in C++.
_ONE, _OPTIONAL, _REPEATED = range(3)
_KINDS: tuple[type, ...] = (bool, int, float, list, str)


class OperandSpec(NamedTuple):
    name: str
    arity: int


class AttributeSpec(NamedTuple):
    name: str
    python_type: type
    default: ir.Expr | None
    is_optional: bool

    @property
    def kind(self) -> int:
        return _KINDS.index(self.python_type)


class Description(NamedTuple):
    """What the native module defines an op from."""

    name: str
    summary: str
    operands: list[OperandSpec]
    attributes: list[AttributeSpec]
    form: str
    trace: Callable[[list[ir.Expr], dict[str, ir.Expr | None]], list[ir.Node] | str]
    external: str


def _type_of(parameter: inspect.Parameter) -> type:
    annotation = parameter.annotation
    if annotation is parameter.empty:
        annotation = type(parameter.default)
    # An annotation may be text, and name what cannot be evaluated here.
    text = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    text = text.removesuffix(" | None")
    if re.fullmatch(r"[\w.]*(list|tuple|Sequence)(\[int(, \.\.\.|, int)*\])?", text):
        return list
    for kind in _KINDS:
        if kind.__name__ == text:
            return kind
    raise TypeError(
        f"the attribute `{parameter.name}` needs a default or an annotation of "
        "bool, int, float, str or list[int]"
    )


def _attribute(parameter: inspect.Parameter) -> AttributeSpec:
    given = parameter.default
    default = None if given is None or given is parameter.empty else _values.to_attribute(given)
    return AttributeSpec(parameter.name, _type_of(parameter), default, given is None)


def _operand(parameter: inspect.Parameter) -> OperandSpec:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return OperandSpec(parameter.name, _REPEATED)
    if parameter.kind is parameter.VAR_KEYWORD:
        raise TypeError(f"an op names each of its attributes, so it cannot take **{parameter.name}")
    if parameter.default is not None and parameter.default is not parameter.empty:
        raise TypeError(f"`{parameter.name}` has a default; put `*` before it for an attribute")
    return OperandSpec(parameter.name, _OPTIONAL if parameter.default is None else _ONE)


def parameters_of(function: Callable[..., Any]) -> tuple[list[OperandSpec], list[AttributeSpec]]:
    """Positional parameters are operands, and those after `*` are attributes."""
    parameters = inspect.signature(function).parameters.values()
    return (
        [_operand(each) for each in parameters if each.kind is not each.KEYWORD_ONLY],
        [_attribute(each) for each in parameters if each.kind is each.KEYWORD_ONLY],
    )
