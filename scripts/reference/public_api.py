"""Finds what is public: the Python modules with their names, and the C++ headers."""

import ast
import functools
import importlib
import inspect
import itertools
import pkgutil
import re
from pathlib import Path
from types import ModuleType


def public_modules(package: str = "weft") -> list[ModuleType]:
    """Those that have an `__all__`, and no underscore at the start of a part of their name."""
    module = importlib.import_module(package)
    found = [module] if hasattr(module, "__all__") else []
    # Any further folders of a package, as `weft.onnxruntime` has, are not Weft's.
    for inner in pkgutil.iter_modules(getattr(module, "__path__", [])[:1]):
        if not inner.name.startswith("_"):
            found += public_modules(f"{package}.{inner.name}")
    return found


@functools.cache
def _assigned_docstrings(folder: Path) -> dict[str, str]:
    """The strings that follow assignments, in the files of one folder."""
    found = {}
    for path in sorted([*folder.glob("*.py"), *folder.glob("*.pyi")]):
        for pair in itertools.pairwise(ast.parse(path.read_text()).body):
            match pair:
                case (
                    ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)),
                    ast.Expr(ast.Constant(str(text))),
                ):
                    found[name] = inspect.cleandoc(text)
    return found


def docstring(module: ModuleType, name: str) -> str:
    """Its own, not an inherited one. Python drops that of a constant, so the source is read."""
    value = getattr(module, name)
    if inspect.isclass(value) or inspect.isroutine(value) or inspect.ismodule(value):
        text = inspect.cleandoc(value.__doc__ or "")
        # A named tuple or a dataclass that has none is given its signature.
        return "" if re.fullmatch(rf"{name}\(.*\)", text) else text
    return _assigned_docstrings(Path(inspect.getfile(module)).parent).get(name, "")


def public_headers(page: Path) -> list[str]:
    """Those in the table of docs/api.md, where a folder is followed by the headers in it."""
    headers, folder = [], ""
    rows = [line for line in page.read_text().splitlines() if line.startswith("| `//:")]
    for word in re.findall(r"`([\w/]+/|[\w/]+\.h)`", "\n".join(rows)):
        if word.endswith("/"):
            folder = word
        else:
            headers.append(word if "/" in word else folder + word)
    return headers
