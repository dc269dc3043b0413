"""What all nodes have in common, and the categories that the kinds derive from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

from weft import _native
from weft.ir import _operators

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from weft.ir._kinds import CompareOp

    _Operand: TypeAlias = "Expr | float | NDArray[Any]"


class Node(_native.Handle):
    """An immutable node. `is` and `==` are identity; see also `structural_equal`."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]]

    @property
    def span(self) -> _native.Span:
        """The place in the source that the node came from."""
        return _native.span_of(self)

    @property
    def children(self) -> tuple[Node | None, ...]:
        """In the order of evaluation. An optional child that is absent is None."""
        return _native.children(self)

    def with_span(self, span: _native.Span) -> Self:
        """A copy with another span."""
        copy: Self = _native.with_span(self, span)
        return copy

    def replace(self, /, **changes: Any) -> Self:
        """A node like this one, with other values for some arguments of its constructor."""
        kind: Any = type(self)
        copy: Self = kind(**{name: getattr(self, name) for name in self.__match_args__} | changes)
        # A sequence of one statement is that statement, and a copy of a variable is another one.
        if type(copy) is kind and self.span and kind.__name__ != "Var":
            return copy.with_span(self.span)
        return copy

    def __str__(self) -> str:
        return _native.print_node(self)

    def __repr__(self) -> str:
        text = " ".join(str(self).split())
        return f"<{type(self).__name__} {text if len(text) <= 80 else text[:77] + '...'}>"

    def _equate(self, op: CompareOp, other: object) -> object:
        """The base class calls this for `==` and `!=` with something that is no node."""
        return NotImplemented

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Type(Node):
    """The type of a value. Its dimensions are ordinary `index` expressions."""

    __slots__ = ()


class Expr(Node):
    """A value. Python's operators build arithmetic on scalars, and calls of ops on tensors.

    A number takes the type of the other operand. `a[i, j]` reads an element. Comparisons build
    conditions, which `&`, `|` and `~` join, and which `if` refuses unless their value is known.
    Between two nodes, the truth of `==` is identity.
    """

    __slots__ = ()
    # Without these, a loop would take subscripts for ever, and NumPy would make arrays of nodes.
    __iter__ = None
    __array_ufunc__ = None

    @property
    def type(self) -> Type:
        """The type of the value."""
        return _native.type_of(self)

    def __getitem__(self, key: Expr | int | tuple[Expr | int, ...]) -> Expr:
        return _operators.element(self, key)

    def _equate(self, op: CompareOp, other: object) -> object:
        return _operators.equate(op, self, other)

    def __add__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("add", self, other)

    def __radd__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("add", other, self)

    def __sub__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("sub", self, other)

    def __rsub__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("sub", other, self)

    def __mul__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("mul", self, other)

    def __rmul__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("mul", other, self)

    def __truediv__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("div", self, other)

    def __rtruediv__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("div", other, self)

    def __floordiv__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("floordiv", self, other)

    def __rfloordiv__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("floordiv", other, self)

    def __mod__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("floormod", self, other)

    def __rmod__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("floormod", other, self)

    def __pow__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("pow", self, other)

    def __rpow__(self, other: _Operand) -> Expr:
        return _operators.arithmetic("pow", other, self)

    def __and__(self, other: _Operand) -> Expr:
        return _operators.bitwise("bit_and", self, other)

    def __rand__(self, other: _Operand) -> Expr:
        return _operators.bitwise("bit_and", other, self)

    def __or__(self, other: _Operand) -> Expr:
        return _operators.bitwise("bit_or", self, other)

    def __ror__(self, other: _Operand) -> Expr:
        return _operators.bitwise("bit_or", other, self)

    def __xor__(self, other: _Operand) -> Expr:
        return _operators.bitwise("bit_xor", self, other)

    def __rxor__(self, other: _Operand) -> Expr:
        return _operators.bitwise("bit_xor", other, self)

    def __lt__(self, other: Any) -> Expr:
        return _operators.compare("<", self, other)

    def __le__(self, other: Any) -> Expr:
        return _operators.compare("<=", self, other)

    def __gt__(self, other: Any) -> Expr:
        return _operators.compare(">", self, other)

    def __ge__(self, other: Any) -> Expr:
        return _operators.compare(">=", self, other)

    def __neg__(self) -> Expr:
        return _operators.unary("neg", self)

    def __abs__(self) -> Expr:
        return _operators.unary("abs", self)

    def __invert__(self) -> Expr:
        return _operators.unary("not", self)


class ScalarArithmetic(Expr):
    """Any operator on scalars or vectors."""

    __slots__ = ()


class Stmt(Node):
    """A statement. What it defines is visible to the end of the enclosing scope."""

    __slots__ = ()


class Part(Node):
    """A piece of another node, such as an axis of a reduction."""

    __slots__ = ()


ExprLike = Expr | bool | int | float | str
"""What a constructor takes for an expression. An `int` is an `index`, and a `float` an `f32`."""
StmtLike = Stmt | Sequence[Stmt]
"""What a constructor takes for a statement. A list is a sequence."""

CATEGORIES: tuple[type[Node], ...] = (Node, Type, Expr, ScalarArithmetic, Stmt, Part)
for _category in CATEGORIES:
    _category.__module__ = "weft.ir"
