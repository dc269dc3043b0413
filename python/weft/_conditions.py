"""Conditions on the sizes of a model's inputs, outside which its graph is wrong."""

import functools
import math
from collections.abc import Mapping
from types import CodeType
from typing import NamedTuple

from weft import _native
from weft._errors import Error


@functools.cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<condition>", "eval")


def _shape_of(given: object, name: str) -> tuple[int, ...]:
    return (
        given if isinstance(given, _native.DeviceArray) else _native.as_array(given, name)
    ).shape


class SizeCondition(NamedTuple):
    expression: str
    """Python that was printed from a symbolic expression, and so holds no text of a user's."""
    axes: tuple[tuple[str, str, int], ...]
    """Each symbol, with the input and the axis whose size it is."""
    least_size: int = 0
    """The condition is not asked of smaller sizes."""

    def check(self, inputs: Mapping[str, object]) -> None:
        sizes = {}
        for symbol, name, axis in self.axes:
            shape = _shape_of(inputs[name], name) if name in inputs else ()
            # The call itself reports an input that is missing, or has the wrong rank.
            if axis >= len(shape) or shape[axis] < self.least_size:
                return
            sizes[symbol] = shape[axis]
        if not eval(_compiled(self.expression), {"math": math}, sizes):
            found = ", ".join(
                f"{symbol} (axis {axis} of `{name}`) is {sizes[symbol]}"
                for symbol, name, axis in self.axes
            )
            raise Error(
                f"the network was exported for {self.expression}, but {found}; "
                "export it again with other `dynamic_shapes` or example inputs"
            )
