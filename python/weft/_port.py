"""What a model takes and gives."""

from typing import NamedTuple


class Port(NamedTuple):
    """An input or an output. A scalar has the shape `()`."""

    name: str
    dtype: str
    """An `ir.DType`, or else a type as ONNX Runtime writes it, such as `seq(tensor(float))`."""
    shape: tuple[int | str | None, ...] | None
    """Each dimension's size, or else its name, or else None. None if the rank is unknown."""
