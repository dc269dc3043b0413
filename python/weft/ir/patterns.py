"""Patterns over graphs. They look through variables to their values.

A name that is captured twice must stand for equal values. `a | b` tries `a` and then `b`.
"""

from collections.abc import Callable

from weft import _native
from weft._native import Captures, Pattern
from weft.ir._categories import Expr
from weft.ir._kinds import Op
from weft.ir._module import Module

__all__ = [
    "Captures",
    "Pattern",
    "anything",
    "apply",
    "call",
    "commuted",
    "item",
    "known",
    "one_use",
    "splat",
]


def anything(name: str | None = None) -> Pattern:
    """Any value, which is captured if a name is given."""
    pattern = _native.match_any()
    return pattern if name is None else pattern.named(name)


def known(name: str) -> Pattern:
    """A value that depends on no input, whether or not it is folded yet."""
    return _native.match_known(name)


def splat(value: float) -> Pattern:
    """A constant tensor whose every element is `value`."""
    return _native.match_splat(value)


def _checked(pattern: Pattern) -> Pattern:
    if not isinstance(pattern, Pattern):
        raise TypeError(f"expected Pattern, but got {type(pattern).__name__}")
    return pattern


def call(op: str, *operands: Pattern) -> Pattern:
    """A call of the op, with exactly these operands."""
    return _native.match_call(Op(op).name, [_checked(operand) for operand in operands])


def commuted(op: str, a: Pattern, b: Pattern) -> Pattern:
    """A call of the op, with the two operands in either order."""
    return call(op, a, b) | call(op, b, a)


def item(of: Pattern, index: int) -> Pattern:
    """An item of a tuple."""
    return _native.match_item(_checked(of), index)


def one_use(pattern: Pattern) -> Pattern:
    """Nothing else uses the value, so it goes when its user does."""
    return _native.match_one_use(_checked(pattern))


def apply(module: Module, *rules: tuple[Pattern, Callable[[Captures], Expr | None]]) -> Module:
    """Applies the rules to calls and tuple items until none fits, and drops dead bindings.

    A rule's function gives a replacement of the same type, which may nest calls, or None to
    decline.
    """
    named = [(getattr(build, "__name__", "rule"), _checked(each), build) for each, build in rules]
    return Module(_native.apply_rules(module, named))
