"""Building calls, functions, and graph code in A-normal form."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from weft import _native
from weft._errors import Error
from weft.ir._attributes import Double
from weft.ir._categories import Expr, ExprLike, Stmt, StmtLike, Type
from weft.ir._kinds import (
    Attribute,
    Block,
    Call,
    Constant,
    FloatConst,
    Function,
    Level,
    Op,
    Purity,
    Return,
    Shape,
    Tuple,
    TupleType,
    TypeValue,
    Var,
)


def _operand(value: Any) -> ExprLike:
    if isinstance(value, Double):
        return FloatConst("f64", value)
    if isinstance(value, Expr | int | float | str):
        return value
    if isinstance(value, list):
        return Shape(value)
    if isinstance(value, tuple):
        return Tuple([_operand(item) for item in value])
    if isinstance(value, Type):
        return TypeValue(value)
    if hasattr(value, "__dlpack__"):
        return Constant(value)
    raise TypeError(f"{type(value).__name__} cannot be an operand or an attribute")


def _make_call(level: Level, callee: str | Expr, args: Any, attributes: dict[str, Any]) -> Call:
    return _native.make_call(
        level,
        Op(callee) if isinstance(callee, str) else callee,
        [_operand(arg) for arg in args],
        [Attribute(name, _operand(value)) for name, value in attributes.items()],
    )


def call(callee: str | Expr, /, *args: object, **attributes: object) -> Call:
    """A call from a `func`, of the op of that name or of a function, with its type inferred.

    A list stands for a `Shape`, a tuple for a `Tuple`, a type for a `TypeValue`, and an array for
    a `Constant`.
    """
    return _make_call("func", callee, args, attributes)


def call_from_kernel(callee: str | Expr, /, *args: object, **attributes: object) -> Call:
    """As `call`, for the body of a kernel, where `mut` arguments change in place."""
    return _make_call("kernel", callee, args, attributes)


def function(
    level: Level,
    params: Sequence[Var],
    body: StmtLike,
    result: Type | None = None,
    purity: Purity = "pure",
) -> Function:
    """A function whose symbols are those that its parameters mention. By default it gives `()`."""
    symbols = _native.implicit_symbols(params)
    return Function(level, symbols, params, result or TupleType([]), body, purity=purity)


class OpenScope:
    """What `BlockBuilder.scope` gives. `body` is there after the `with` statement."""

    __module__ = "weft.ir"

    body: Stmt


class BlockBuilder:
    """Builds the body of a `func`, binding each nested call and inferring its type."""

    __module__ = "weft.ir"

    def __init__(self) -> None:
        self._native = _native.BlockBuilder()
        self._is_borrowed = False
        self._open_blocks = 0

    @classmethod
    def _borrowing(cls, native: _native.BlockBuilder) -> "BlockBuilder":
        builder = cls()
        builder._native = native
        builder._is_borrowed = True
        return builder

    def emit(self, value: ExprLike, name: str = "t") -> Var:
        """Binds `value` to a new variable: a dataflow one inside a dataflow block."""
        return self._native.emit(value, name, False)

    def emit_output(self, value: ExprLike, name: str = "t") -> Var:
        """Binds `value` to a variable that outlives the dataflow block."""
        return self._native.emit(value, name, True)

    def emit_match_cast(
        self, value: Expr, type: Type, symbols: Sequence[Var] = (), name: str = "t"
    ) -> Var:
        """Binds `value` to a variable of `type`, which defines `symbols`."""
        return self._native.emit_match_cast(value, type, symbols, name)

    def append(self, stmt: Stmt) -> None:
        """Emits a statement that is already normal, such as an existing binding."""
        self._native.append(stmt)

    def lookup(self, expr: Expr) -> Expr:
        """The value that `expr` is bound to if it is a known variable, or else `expr`."""
        return self._native.lookup(expr)

    def is_non_negative(self, dim: ExprLike) -> bool:
        """Whether the shapes in scope show that `dim` cannot be negative."""
        return self._native.is_non_negative(dim)

    @contextlib.contextmanager
    def scope(self, params: Sequence[Var] = ()) -> Iterator[OpenScope]:
        """Collects what is emitted inside the `with` statement, and does not emit it."""
        self._native.open_scope(params)
        with self._closing() as scope:
            yield scope

    @contextlib.contextmanager
    def dataflow(self) -> Iterator[None]:
        """Emits what is emitted inside the `with` statement as one dataflow block."""
        self._native.open_dataflow()
        with self._closing() as scope:
            yield
        self._native.append(scope.body)

    @contextlib.contextmanager
    def _closing(self) -> Iterator[OpenScope]:
        scope = OpenScope()
        self._open_blocks += 1
        try:
            yield scope
        finally:
            self._open_blocks -= 1
            scope.body = self._native.close()

    def finish(self, params: Sequence[Var], result: ExprLike) -> Function:
        """The `func` that does what was emitted and returns `result`. The builder starts anew."""
        if self._is_borrowed or self._open_blocks:
            raise Error("`finish` cannot be called inside a scope, a block or a mutator")
        atom = self._native.atomize(result)
        finished, self._native = self._native, _native.BlockBuilder()
        body = finished.close()
        # A block's type leaves out the symbols that it defines.
        return function("func", params, [body, Return(atom)], Block(body, atom).type)
