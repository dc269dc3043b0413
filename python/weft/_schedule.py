"""Schedules by hand, on the named loops of one kernel."""

import operator

from weft import _native
from weft.ir import Module
from weft.passes import Context


def _text(value: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a str, but got {type(value).__name__}")
    return value


def _count(value: int) -> int:
    number = operator.index(value)
    if abs(number) >= 2**63:
        raise ValueError(f"{number} does not fit in 64 bits")
    return number


class Schedule:
    """Rearranges the loops of one kernel, step by step, and never changes a result.

    A step that could raises `weft.Error`, which names the dependence, and leaves the schedule as
    it was. Printing a schedule shows its loops, and `finish` gives the new module.
    """

    __module__ = "weft"

    def __init__(
        self,
        module: Module,
        kernel: str | None = None,
        context: Context | None = None,
        *,
        cpu: str | None = None,
    ) -> None:
        """Starts from serial loops. `kernel` may be left out if the module has only one.

        A pass hands on its `context`, which says whether floats are strict. `cpu` is as in
        `weft.compile`, and matters only to instructions and plans.
        """
        if not isinstance(context, Context | None):
            raise TypeError(f"`context` must be a passes.Context, not {type(context).__name__}")
        self._context = context
        strict_fp = context is not None and context.strict_fp
        self._native = _native.Schedule(module, _text(kernel or ""), strict_fp, _text(cpu or ""))

    @property
    def loops(self) -> list[str]:
        """The names of the loops and of the axes of reductions, in the order of the text."""
        return self._native.loops()

    @property
    def steps(self) -> str:
        """The steps so far, as text for `apply` or for the attribute `schedule`."""
        return self._native.steps()

    def __str__(self) -> str:
        return self._native.outline().rstrip()

    def __repr__(self) -> str:
        return f"<Schedule of the loops {', '.join(self.loops)}>"

    def split(self, loop: str, factor: int, outer: str = "", inner: str = "") -> tuple[str, str]:
        """Makes two loops, the inner of `factor` iterations, and gives their names.

        Unless they are named, the parts of `i` are `io` and `ii`.
        """
        return self._native.split(_text(loop), _count(factor), _text(outer), _text(inner))

    def reorder(self, *loops: str) -> None:
        """Puts nested loops in this order, outermost first."""
        self._native.reorder(tuple(map(_text, loops)))

    def fuse(self, *loops: str) -> str:
        """Makes one loop of directly nested ones, and gives its name."""
        return self._native.fuse(tuple(map(_text, loops)))

    def unroll(self, loop: str, factor: int | None = None) -> None:
        """Writes out all the iterations, or `factor` of them at a time."""
        self._native.unroll(_text(loop), None if factor is None else _count(factor))

    def vectorize(self, loop: str, lanes: int | None = None) -> None:
        """Runs all the iterations in the lanes of a vector, or `lanes` of them at a time."""
        self._native.vectorize(_text(loop), None if lanes is None else _count(lanes))

    def parallel(self, loop: str) -> None:
        """Shares the iterations among the threads."""
        self._native.parallel(_text(loop))

    def stage(self, buffer: str, loop: str, interleave: int = 1) -> str:
        """Gives each iteration of `loop` a local copy of what it touches in `buffer`.

        It returns the copy's name, such as `b_local`, whose loops are `b_local_0` and so on. With
        `interleave`, the elements of so many rows lie side by side, as an instruction reads them.
        """
        return self._native.stage(_text(buffer), _text(loop), _count(interleave))

    def compute_at(self, buffer: str, loop: str) -> None:
        """Computes in each iteration of `loop` only the part of a local buffer that it reads."""
        self._native.compute_at(_text(buffer), _text(loop))

    def rfactor(self, axis: str, lanes: int) -> None:
        """Folds the last axis of a `reduce` in a vector of `lanes` partial results."""
        self._native.rfactor(_text(axis), _count(lanes))

    def use_instruction(self, loop: str, instruction: str) -> None:
        """Adds the products of `loop` in groups, by a dot instruction such as `vpdpbusd`."""
        self._native.use_instruction(_text(loop), _text(instruction))

    def automatic_plan(self) -> str:
        """The plan that Weft would choose, with a line for each reduction."""
        return self._native.automatic_plan()

    def follow_plan(self, plan: str) -> None:
        """Has Weft build the kernel by this plan instead. It goes with no other step."""
        self._native.follow_plan(_text(plan))

    def apply(self, steps: str) -> None:
        """Takes steps that are given as text, such as `"split(i, 8); vectorize(ii)"`."""
        self._native.apply(_text(steps))

    def finish(self) -> Module:
        """The module with the scheduled kernel, which the default pipeline leaves alone.

        If floats are strict and a step would change their rounding, it is the module as it was.
        """
        functions, remarks = self._native.finish()
        if self._context is not None:
            for span, text in remarks:
                self._context.remark(span, text)
        return Module(functions)
