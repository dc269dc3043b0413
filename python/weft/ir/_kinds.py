"""A class for each kind of node, and an alias for each enumeration, made from the kind table."""

from typing import TYPE_CHECKING, Literal

from weft import _native
from weft.ir._attributes import AttributesMethods, CallMethods
from weft.ir._categories import CATEGORIES, Node
from weft.ir._descriptions import describe

KINDS = _native.make_node_classes(
    {category.__name__: category for category in CATEGORIES}
    | {"Attributes": AttributesMethods, "Call": CallMethods}
)
for _kind in KINDS:
    describe(_kind)

if TYPE_CHECKING:
    from weft.ir._kind_stubs import *  # noqa: F403
else:
    globals().update({kind.__name__: kind for kind in KINDS})
    for _name, _values in _native.describe_enumerations().items():
        globals()[_name] = Literal[tuple(_values)]


def kinds_among(classes: type[Node] | tuple[type[Node], ...]) -> list[type[Node]]:
    """The kinds that are, or derive from, one of `classes`."""
    for each in classes if isinstance(classes, tuple) else (classes,):
        if not (isinstance(each, type) and issubclass(each, Node)):
            raise TypeError(f"expected a class of nodes, but got {each!r}")
    return [kind for kind in KINDS if issubclass(kind, classes)]
