"""Prints weft/ir/_kind_stubs.pyi, from the kind table of the `weft` that Python finds."""

from weft import _native, ir
from weft.ir._kinds import KINDS

HEADER = """\
# Written by tests/python/write_kind_stubs.py from the kind table. A test keeps it up to date.

import builtins
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, final

from numpy.typing import ArrayLike, NDArray

from weft.ir._categories import Expr, ExprLike, Part, ScalarArithmetic, Stmt, StmtLike, Type
"""
# What a constructor takes for a child or a field of each class.
ACCEPTED = {
    "Expr": "ExprLike",
    "NDArray[Any]": "ArrayLike",
    "Stmt": "StmtLike",
    "String": "String | str",
}


def describe_kind(kind: type[ir.Node]) -> str:
    parameters, properties = ["cls"], []
    for name, element, _, is_many, may_be_none, default in _native.describe_members(kind):
        optional = " | None" if may_be_none else ""
        taken, held = ACCEPTED.get(element, element) + optional, element + optional
        if is_many:
            taken, held = f"Iterable[{taken}]", f"builtins.tuple[{held}, ...]"
        parameters.append(f"{name}: {taken}" + (f" = {default}" if default else ""))
        properties += ["@property", f"def {name}(self) -> {held}: ..."]
    body = [
        f"__match_args__ = {kind.__match_args__!r}",
        f"def __new__({', '.join(parameters)}) -> {kind.__name__}: ...",
        *properties,
    ]
    return "\n    ".join([f"@final\nclass {kind.__name__}({kind.__mro__[1].__name__}):", *body])


def stubs() -> str:
    aliases = "\n".join(
        f"{name}: TypeAlias = Literal{values!r}"
        for name, values in _native.describe_enumerations().items()
    )
    return "\n\n".join([HEADER.rstrip(), aliases, *map(describe_kind, KINDS)]) + "\n"


if __name__ == "__main__":
    print(stubs(), end="")
