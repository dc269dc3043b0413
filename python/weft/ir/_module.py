"""A program, and its text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, cast

from weft import _native
from weft._paths import Path, encode_path
from weft.ir._display import Drawing, highlighted
from weft.ir._kinds import Function, FunctionType, Global


class Module(Mapping[str, Function]):
    """Named functions, in order. It is immutable: `module | {"f": function}` makes another."""

    __module__ = "weft.ir"

    def __init__(self, functions: Mapping[str, Function] | None = None) -> None:
        self._functions = dict(functions or {})
        for name, function in self._functions.items():
            if not isinstance(name, str) or not isinstance(function, Function):
                got = f"{type(name).__name__} to {type(function).__name__}"
                raise TypeError(f"a module maps str to Function, not {got}")

    def __getitem__(self, name: str) -> Function:
        return self._functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)

    def __or__(self, functions: Mapping[str, Function]) -> Module:
        return Module({**self, **functions})

    def reference(self, name: str) -> Global:
        """The expression by which to call a function."""
        return Global(name, cast(FunctionType, self[name].type))

    def verify(self) -> None:
        """Raises `weft.Error` at the first fault."""
        _native.verify(self)

    def text(self, *, elide_constants: bool = False) -> str:
        """Parses back to an equal module, unless the data of large constants is left out."""
        return _native.print_module(self, elide_constants)

    def draw(self) -> Drawing:
        """How values flow in each func, and control in each kernel, for a notebook to show."""
        return Drawing(_native.print_dot(self))

    def _repr_html_(self) -> str:
        return highlighted(self.text(elide_constants=True))

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Module {', '.join('@' + name for name in self)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return parse, (self.text(),)


def parse(text: str, name: str = "<text>") -> Module:
    """Reads and verifies a module. `name` stands for the file in spans."""
    module = Module(_native.parse(text, name))
    module.verify()
    return module


def load(path: Path) -> Module:
    """Reads and verifies an ONNX model or a file of text."""
    return Module(_native.load(encode_path(path)))
