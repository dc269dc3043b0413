"""Which accesses of a kernel have to stay in order."""

from typing import Literal, NamedTuple

from weft import _native, ir
from weft.analysis._facts import Bounds, closed_ends
from weft.analysis._validity import verify_function


class Dependence(NamedTuple):
    """An execution of `source` touches an element that a later one of `sink` touches too."""

    kind: Literal["flow", "anti", "output"]
    """A write and then a read, a read and then a write, or two writes."""
    buffer: ir.Var
    """A view counts as its source. Asserts and impure calls share a buffer named `world`."""
    source: ir.Node
    """A `Load` or a `Store`, or else a `Call`, a `Free` or an `Assert`, for a whole buffer."""
    sink: ir.Node
    """The later access."""
    carrier: ir.Var | None
    """The outermost of `loops` in which the two differ, or None if they share an iteration."""
    loops: tuple[ir.Var, ...]
    """The variables of the loops around both, outermost first. A `while` has an invented one."""
    distances: tuple[Bounds, ...]
    """For each of `loops`, its value at the sink less that at the source."""
    is_certain: bool
    """If not, the dependence only could not be ruled out."""
    description: str
    """The line that the pass `check-dependences` prints, and `str` gives."""

    def __str__(self) -> str:
        return self.description


def dependences(kernel: ir.Function, *, at: ir.Stmt | None = None) -> list[Dependence]:
    """The dependences within one execution of the statement `at`, or else of the whole kernel.

    There is one for each pair of accesses and each carrier. A loop's iterations are independent
    if it carries none. A statement that is too large to analyse raises `weft.UnsupportedError`.
    """
    verify_function(kernel)
    if kernel.level != "kernel":
        raise ValueError("a func has no loops to analyse; the pass `lower-ops` makes its kernels")
    stmt = kernel.body if at is None else at
    if not isinstance(stmt, ir.Stmt):
        raise TypeError(f"`at` must be a statement, not {type(stmt).__name__}")
    return [
        Dependence(
            "anti" if not writes else "output" if rewrites else "flow",
            buffer,
            source,
            sink,
            carrier,
            tuple(loops),
            tuple(closed_ends(*ends) for ends in distances),
            is_certain,
            text,
        )
        for writes, rewrites, buffer, source, sink, carrier, loops, distances, is_certain, text in (
            _native.dependences(stmt, kernel, stmt, [])
        )
    ]
