"""Prints weft/ir/_kind_stubs.pyi, from the kind table of the `weft` that Python finds."""

from weft import _native, ir
from weft.ir._descriptions import SUMMARIES, members_of
from weft.ir._kinds import KINDS

HEADER = """\
# Written by tests/python/write_kind_stubs.py from the kind table. A test keeps it up to date.

import builtins
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, final

from numpy.typing import ArrayLike, NDArray

from weft.ir._attributes import AttributesMethods, CallMethods
from weft.ir._categories import Expr, ExprLike, Part, ScalarArithmetic, Stmt, StmtLike, Type
"""


def describe_kind(kind: type[ir.Node]) -> str:
    parameters, properties = ["cls"], []
    for name, held, taken, default in members_of(kind):
        parameters.append(f"{name}: {taken}" + (f" = {default}" if default else ""))
        held = held.replace("tuple[", "builtins.tuple[")
        properties += ["@property", f"def {name}(self) -> {held}: ..."]
    body = [
        f'"""{SUMMARIES[kind.__name__]}"""',
        f"__match_args__ = {kind.__match_args__!r}",
        f"def __new__({', '.join(parameters)}) -> {kind.__name__}: ...",
        *properties,
    ]
    return "\n    ".join([f"@final\nclass {kind.__name__}({kind.__mro__[1].__name__}):", *body])


def stubs() -> str:
    aliases = "\n".join(
        f'{name}: TypeAlias = Literal{values!r}\n"""{SUMMARIES[name]}"""'
        for name, values in _native.describe_enumerations().items()
    )
    return "\n\n".join([HEADER.rstrip(), aliases, *map(describe_kind, KINDS)]) + "\n"


if __name__ == "__main__":
    print(stubs(), end="")
