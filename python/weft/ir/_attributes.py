"""Attributes as Python's own values."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Any, cast

from weft import _native, ir
from weft.ir._categories import Expr, Part


class Double(float):
    """The value of an `f64`, which `call` does not round to an `f32` as it does a `float`."""


def _plain(value: Expr) -> Any:
    """The reverse of what `call` does to an attribute. Anything but a constant stays a node."""
    match value:
        case ir.IntConst(dtype, number):
            return bool(number) if dtype == "bool" else number
        case ir.FloatConst(dtype, number):
            return Double(number) if dtype == "f64" else number
        case ir.String(held) | ir.TypeValue(held) | ir.Constant(held):
            return held
        case ir.Shape(dims):
            return [_plain(dim) for dim in dims]
        case ir.Tuple(items):
            return tuple(_plain(item) for item in items)
    return value


class AttributesMethods(Part):
    """A mapping in all but `==`, which stays identity."""

    __slots__ = ()

    def _as_dict(self) -> dict[str, Any]:
        return {each.key.value: _plain(each.value) for each in cast("ir.Attributes", self).entries}

    def __getitem__(self, name: str) -> Any:
        return self._as_dict()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._as_dict())

    def __len__(self) -> int:
        return len(self.children)

    def get(self, name: str, default: Any = None) -> Any:
        """The value of that name, or else `default`."""
        return self._as_dict().get(name, default)

    def keys(self) -> KeysView[str]:
        """The names, sorted."""
        return self._as_dict().keys()

    def values(self) -> ValuesView[Any]:
        """The values, in the order of their names."""
        return self._as_dict().values()

    def items(self) -> ItemsView[str, Any]:
        """Each name with its value."""
        return self._as_dict().items()


# This lets the patterns for mappings match it.
cast(Any, Mapping).register(AttributesMethods)


class CallMethods(Expr):
    __slots__ = ()

    def attribute(self, name: str) -> Any:
        """The value that the call gives, or else the op's default, or None if there is neither."""
        call = cast("ir.Call", self)
        if call.attributes is not None and name in call.attributes:
            return call.attributes[name]
        if not isinstance(call.callee, ir.Op):
            return None
        defaults = _native.attribute_defaults(call.callee)
        if name not in defaults:
            known = ", ".join(defaults) or "none"
            raise KeyError(f"{call.callee.name} has no attribute `{name}`; it has {known}")
        default = defaults[name]
        return None if default is None else _plain(default)
