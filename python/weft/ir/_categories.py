"""What all nodes have in common, and the categories that the kinds derive from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from weft import _native


class Node(_native.Handle):
    """An immutable node. `is` and `==` are identity; see also `structural_equal`."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]]

    @property
    def span(self) -> _native.Span:
        return _native.span_of(self)

    @property
    def children(self) -> tuple[Node | None, ...]:
        """In the order of evaluation. An optional child that is absent is None."""
        return _native.children(self)

    def with_span(self, span: _native.Span) -> Self:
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

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Type(Node):
    __slots__ = ()


class Expr(Node):
    """The operators build scalar arithmetic. A number takes the type of the other operand."""

    __slots__ = ()

    @property
    def type(self) -> Type:
        return _native.type_of(self)

    def __add__(self, other: Expr | float) -> Expr:
        return _native.apply_operator("add", self, other)

    def __radd__(self, other: float) -> Expr:
        return _native.apply_operator("add", other, self)

    def __sub__(self, other: Expr | float) -> Expr:
        return _native.apply_operator("sub", self, other)

    def __rsub__(self, other: float) -> Expr:
        return _native.apply_operator("sub", other, self)

    def __mul__(self, other: Expr | float) -> Expr:
        return _native.apply_operator("mul", self, other)

    def __rmul__(self, other: float) -> Expr:
        return _native.apply_operator("mul", other, self)

    def __truediv__(self, other: Expr | float) -> Expr:
        return _native.apply_operator("div", self, other)

    def __rtruediv__(self, other: float) -> Expr:
        return _native.apply_operator("div", other, self)

    def __floordiv__(self, other: Expr | int) -> Expr:
        return _native.apply_operator("floordiv", self, other)

    def __rfloordiv__(self, other: int) -> Expr:
        return _native.apply_operator("floordiv", other, self)

    def __mod__(self, other: Expr | int) -> Expr:
        return _native.apply_operator("floormod", self, other)

    def __rmod__(self, other: int) -> Expr:
        return _native.apply_operator("floormod", other, self)


class ScalarArithmetic(Expr):
    """Any operator on scalars or vectors."""

    __slots__ = ()


class Stmt(Node):
    __slots__ = ()


class Part(Node):
    """A piece of another node, such as an axis of a reduction."""

    __slots__ = ()


# An `int` stands for an `index`, a `float` for an `f32`, and a list for a sequence.
ExprLike = Expr | bool | int | float | str
StmtLike = Stmt | Sequence[Stmt]

CATEGORIES: tuple[type[Node], ...] = (Node, Type, Expr, ScalarArithmetic, Stmt, Part)
for _category in CATEGORIES:
    _category.__module__ = "weft.ir"
