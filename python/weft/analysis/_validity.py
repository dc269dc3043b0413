"""Verifies a function or an expression apart from its module, since the analyses trust it."""

from collections.abc import Sequence

from weft import _native, ir


def _stand_in(callee: ir.Global) -> ir.Function:
    """A function of the same signature, which only calls itself."""
    kind = callee.signature
    call = (ir.call if kind.level == "func" else ir.call_from_kernel)(callee, *kind.params)
    is_void = isinstance(kind.result, ir.TupleType) and not kind.result.items
    body = [] if is_void else [ir.Return(call)]
    return ir.Function(kind.level, kind.symbols, kind.params, kind.result, body, purity=kind.purity)


def verify_function(function: ir.Function, name: str = "function") -> None:
    if not isinstance(function, ir.Function):
        got = type(function).__name__
        raise TypeError(f'expected a Function, such as `module["main"]`, but got {got}')
    callees = {callee.name: callee for callee in ir.walk(function, ir.Global, dag=True)}
    module = {each: _stand_in(callee) for each, callee in callees.items()}
    while name in module:
        name += "_"
    _native.require_valid(module | {name: function})


def verify_expressions(expressions: Sequence[ir.Expr]) -> None:
    """Puts them in a kernel that defines their free variables."""
    together = ir.Tuple(expressions)
    definitions: list[ir.Stmt] = []
    renamed: dict[ir.Var, ir.Expr] = {}
    for var in ir.free_variables(together):
        kind = ir.substitute(var.type, renamed)
        if isinstance(kind, ir.ScalarType):
            zero = ir.Cast(kind.dtype, ir.Broadcast(0, kind.lanes) if kind.lanes > 1 else 0)
            renamed[var] = fresh = ir.Var(var.name, kind)
            definitions.append(ir.Let(fresh, zero))
        elif isinstance(kind, ir.TensorType):
            renamed[var] = fresh = ir.Var(var.name, kind, "mut")
            definitions.append(ir.Alloc(fresh))
        else:
            raise TypeError(f"`{var.name}` must be a scalar, a vector or a tensor, but is {kind}")
    body = [*definitions, ir.Evaluate(ir.substitute(together, renamed))]
    verify_function(ir.function("kernel", [], body, purity="impure"), "expression")
