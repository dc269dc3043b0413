"""What follows for one expression from assumptions, and from the code around a place."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from weft import _native, ir
from weft.analysis._validity import verify_expressions, verify_function
from weft.ir._operators import as_result

_Assumptions: TypeAlias = ir.Expr | Iterable[ir.Expr | bool] | bool
_NOWHERE = ir.function("kernel", [], [])
# A bound beyond this says only that the value has 64 bits.
_OPEN = 2**62


class Bounds(NamedTuple):
    """The least and the greatest value, inclusive. An end that is None is not known."""

    min: int | None
    max: int | None


def closed_ends(least: int, most: int) -> Bounds:
    return Bounds(least if least > -_OPEN else None, most if most < _OPEN else None)


def _scalar_or_vector(value: ir.ExprLike) -> tuple[ir.Expr, ir.ScalarType]:
    expr = ir.Evaluate(value).value if isinstance(value, int | float) else value
    if not isinstance(expr, ir.Expr):
        raise TypeError(f"expected Expr, but got {type(expr).__name__}")
    if not isinstance(expr.type, ir.ScalarType):
        raise TypeError(f"expected a scalar or a vector, but {expr!r} is {expr.type}")
    return expr, expr.type


def _condition(value: ir.ExprLike) -> ir.Expr:
    expr, kind = _scalar_or_vector(value)
    if (kind.dtype, kind.lanes) != ("bool", 1):
        raise TypeError(f"a condition is a bool, but {expr!r} is {kind}")
    return expr


def _context(
    expr: ir.Expr, assuming: _Assumptions, within: ir.Function | None, at: ir.Node | None
) -> tuple[ir.Function, ir.Node, list[ir.Expr]]:
    given = [assuming] if isinstance(assuming, ir.Expr | bool) else assuming
    assumptions = [_condition(each) for each in given]
    verify_expressions([expr, *assumptions])
    if within is not None:
        verify_function(within)
    elif at is not None:
        raise TypeError("`at` needs `within`, the function that holds it")
    function = within or _NOWHERE
    return function, function.body if at is None else at, assumptions


def prove(
    condition: ir.Expr | bool,
    assuming: _Assumptions = (),
    *,
    within: ir.Function | None = None,
    at: ir.Stmt | ir.Expr | None = None,
) -> bool:
    """Whether the condition surely holds. False means that no proof was found.

    `assuming` is a condition or a list of them. `within` adds what a function's parameters show,
    and `at` what its loops, branches, asserts and lets show just ahead of that node. As in a pass,
    `index` arithmetic is taken not to overflow, and sized integers wrap.
    """
    expr = _condition(condition)
    return _native.prove(expr, *_context(expr, assuming, within, at))


def simplify(
    expr: ir.ExprLike,
    assuming: _Assumptions = (),
    *,
    within: ir.Function | None = None,
    at: ir.Stmt | ir.Expr | None = None,
) -> ir.Expr:
    """A scalar or a vector, as the pass `simplify` would write it. The rest is as for `prove`."""
    value, _ = _scalar_or_vector(expr)
    simpler = _native.simplify(value, *_context(value, assuming, within, at))
    return as_result(simpler)


def bounds(
    expr: ir.Expr | int,
    assuming: _Assumptions = (),
    *,
    within: ir.Function | None = None,
    at: ir.Stmt | ir.Expr | None = None,
) -> Bounds:
    """Numbers between which an integer lies. The other arguments are as for `prove`."""
    value, kind = _scalar_or_vector(expr)
    if kind.lanes > 1 or kind.dtype in ("u64", "f16", "bf16", "f32", "f64"):
        raise TypeError(f"bounds are known of scalar integers other than u64, but not of {kind}")
    return closed_ends(*_native.bounds(value, *_context(value, assuming, within, at)))
