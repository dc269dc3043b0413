"""Functions over whole trees of nodes, which run in C++."""

from collections.abc import Mapping
from typing import TypeVar, overload

from weft import _native
from weft.ir._categories import Expr, Node, Stmt, Type
from weft.ir._kinds import Function, Var, kinds_among
from weft.ir._module import Module

_NodeT = TypeVar("_NodeT", bound=Node)
_RootT = TypeVar("_RootT", Function, Expr, Stmt, Type, Node)


@overload
def walk(root: Node | Module, *, dag: bool = False) -> list[Node]: ...
@overload
def walk(
    root: Node | Module, kinds: type[_NodeT] | tuple[type[_NodeT], ...], *, dag: bool = False
) -> list[_NodeT]: ...
def walk(
    root: Node | Module, kinds: type[Node] | tuple[type[Node], ...] = Node, *, dag: bool = False
) -> object:
    """The nodes of those classes, parents first. With `dag`, a shared node is entered once."""
    wanted = kinds_among(kinds)
    roots = root.values() if isinstance(root, Module) else (root,)
    return [node for each in roots for node in _native.find_all(each, wanted, dag)]


def free_variables(root: Node) -> list[Var]:
    """In order of first use, each after the symbols that its type mentions."""
    return _native.free_variables(root)


def structural_equal(a: Node | Module, b: Node | Module) -> bool:
    """Equality up to the names of variables, spans and sharing."""
    if isinstance(a, Module) and isinstance(b, Module):
        return list(a) == list(b) and all(structural_equal(a[name], b[name]) for name in a)
    return not (isinstance(a, Module) or isinstance(b, Module)) and _native.structural_equal(a, b)


def structural_hash(node: Node) -> int:
    """Agrees with `structural_equal`, and is stable within one process."""
    return _native.structural_hash(node)


def substitute(root: _RootT, replacements: Mapping[Var, Expr]) -> _RootT:
    """Replaces the free uses of the variables, all at once, and avoids capture."""
    result: _RootT = _native.substitute(root, list(replacements.items()), False)
    return result


def instantiate(root: _RootT, replacements: Mapping[Var, Expr] | None = None) -> _RootT:
    """As `substitute`, and every variable that `root` defines becomes a fresh one."""
    result: _RootT = _native.substitute(root, list((replacements or {}).items()), True)
    return result
