"""Finds the hooks of a visitor or a mutator by their names."""

import difflib
import functools
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from weft.ir._categories import CATEGORIES, Expr, Node
from weft.ir._kinds import KINDS

_ByKind = Mapping[type[Node], Callable[..., Any]]


class Hooks(NamedTuple):
    """What the native module is told. It handles the other kinds itself."""

    visit: _ByKind
    leave: _ByKind
    binding: _ByKind
    definition: Callable[..., Any] | None
    span: Callable[..., Any] | None
    is_dag: bool


_SUFFIXES = {
    each: re.sub(r"(?<!^)(?=[A-Z])", "_", each.__name__).lower() for each in (*KINDS, *CATEGORIES)
}
_VISITOR_HOOKS = {
    "visit_definition",
    "visit_span",
    *(f"visit_{suffix}" for suffix in _SUFFIXES.values()),
    *(f"visit_binding_{suffix}" for each, suffix in _SUFFIXES.items() if issubclass(each, Expr)),
}
_MUTATOR_HOOKS = _VISITOR_HOOKS | {f"leave_{suffix}" for suffix in _SUFFIXES.values()}


def check_hook_names(owner: type, *, has_leave: bool) -> None:
    """Refuses a method that looks like a hook, but would never be called."""
    known = _MUTATOR_HOOKS if has_leave else _VISITOR_HOOKS
    for name, value in vars(owner).items():
        if name.startswith(("visit_", "leave_")) and callable(value) and name not in known:
            near = difflib.get_close_matches(name, known, 1)
            advice = f"; did you mean `{near[0]}`?" if near else ""
            raise TypeError(f"{owner.__name__}.{name} is no hook{advice}")


@functools.cache
def _nearest_names(prefix: str, present: frozenset[str]) -> dict[type[Node], str]:
    """For each kind, its own hook, or else that of its narrowest category."""
    nearest = {}
    for kind in KINDS:
        names = (prefix + _SUFFIXES[base] for base in kind.__mro__ if base in _SUFFIXES)
        if name := next((name for name in names if name in present), None):
            nearest[kind] = name
    return nearest


def hooks_of(owner: object, *, is_dag: bool) -> Hooks:
    present = frozenset(_MUTATOR_HOOKS.intersection(dir(owner)))

    def by_kind(prefix: str) -> _ByKind:
        names = _nearest_names(prefix, present)
        return {kind: getattr(owner, name) for kind, name in names.items()}

    return Hooks(
        visit=by_kind("visit_"),
        leave=by_kind("leave_"),
        binding=by_kind("visit_binding_"),
        definition=getattr(owner, "visit_definition", None),
        span=getattr(owner, "visit_span", None),
        is_dag=bool(is_dag),
    )
