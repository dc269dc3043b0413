"""Writes the API reference as HTML: pdoc describes the Python package, and Doxygen the headers."""

import argparse
import inspect
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

import pdoc.doc
import pdoc.render

import weft
from scripts.reference.public_api import docstring, public_headers, public_modules

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TITLE = f"Weft {weft.__version__}: API reference"
INDEX = f"""<!doctype html>
<meta charset="utf-8">
<meta name="generator" content="./dev reference">
<title>{TITLE}</title>
<body style="font-family: sans-serif; margin: 3em">
<h1>{TITLE}</h1>
<ul>
<li><a href="python/weft.html">The Python package</a>
<li><a href="cpp/files.html">The C++ headers</a>
</ul>
"""


def show_kind(kind: Any) -> None:
    """A kind of node has a signature but no `__init__`, and may have methods in a private base."""
    constructor = pdoc.doc.Function(
        kind.modulename, f"{kind.qualname}.__init__", lambda: None, kind.taken_from
    )
    constructor.signature_without_self = inspect.signature(kind.obj)
    base = kind.obj.__base__
    is_private = base.__module__ != kind.obj.__module__
    methods = [kind.members[name] for name in [*vars(base)] if is_private and name[0] != "_"]
    kind.own_members = [constructor, *kind.own_members, *methods]
    kind.inherited_members.pop(("weft._native", "Handle"), None)
    category = base.__base__ if is_private else base
    kind.bases = [(category.__module__, category.__name__, f"weft.ir.{category.__name__}")]
    # The rest lists the members again.
    kind.docstring = kind.docstring.partition("\n")[0]


def describe_module(module: ModuleType) -> Any:
    # Some names are imported on first use, and pdoc sees only those that are there.
    vars(module).update({name: getattr(module, name) for name in module.__all__})
    described = pdoc.doc.Module(module)
    for name, member in described.members.items():
        member.docstring = docstring(module, name)
        if member.kind != "class":
            continue
        if "__signature__" in vars(member.obj):
            show_kind(member)
        # pdoc would take the signature that pybind11 gives a getter for its docstring.
        for key, value in list(vars(member.obj).items()):
            if isinstance(value, property) and key in member.members:
                member.members[key].docstring = value.__doc__ or ""
    return described


def write_python(folder: Path) -> None:
    # It warns of each annotation that it cannot evaluate, and then shows that as it is written.
    warnings.filterwarnings("ignore", module="pdoc")
    pdoc.render.configure(docformat="markdown", footer_text=TITLE, show_source=False)
    modules = {module.__name__: describe_module(module) for module in public_modules()}
    for name, module in modules.items():
        page = folder / f"{name.replace('.', '/')}.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(pdoc.render.html_module(module, modules))
    (folder / "index.html").write_text(pdoc.render.html_index(modules))
    (folder / "search.js").write_text(pdoc.render.search_index(modules))


def with_parts(header: str) -> list[str]:
    """A header such as ir/nodes.h declares what it includes from the folder of its name."""
    if not (ROOT / header).is_file():
        sys.exit(f"docs/api.md lists {header}, which does not exist")
    parts = rf'^#include "({header.removesuffix(".h")}/.+)"'
    return [header, *re.findall(parts, (ROOT / header).read_text(), re.MULTILINE)]


def write_cpp(folder: Path) -> None:
    headers = [
        each for header in public_headers(ROOT / "docs/api.md") for each in with_parts(header)
    ]
    settings = {"HEADERS": " ".join(headers), "OUTPUT": str(folder), "VERSION": weft.__version__}
    # Doxygen warns of templates that it cannot follow, so it is heard only if it fails.
    command = ["doxygen", str(HERE / "Doxyfile")]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | settings, capture_output=True)
    if done.returncode != 0:
        sys.exit(f"Doxygen failed: {done.stderr.decode(errors='replace')}")


def is_replaceable(folder: Path) -> bool:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return True
    index = folder / "index.html"
    return index.is_file() and b'content="./dev reference"' in index.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev reference", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "reference")
    folder = parser.parse_args().folder.resolve()
    if not is_replaceable(folder):
        sys.exit(f"{folder} holds something other than a reference; name a new or an empty folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        fresh = Path(scratch) / "reference"
        write_python(fresh / "python")
        write_cpp(fresh / "cpp")
        (fresh / "index.html").write_text(INDEX)
        for part in fresh.iterdir():
            shutil.rmtree(folder / part.name, ignore_errors=True)
        shutil.copytree(fresh, folder, dirs_exist_ok=True)
    print(folder / "index.html")


if __name__ == "__main__":
    main()
