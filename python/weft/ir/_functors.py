"""Visitors and mutators. They enter Python only for the kinds that have a hook."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from weft import _native
from weft._errors import Error
from weft.ir._building import BlockBuilder
from weft.ir._categories import Expr, ExprLike, Node, Stmt, StmtLike, Type
from weft.ir._hooks import Hooks, check_hook_names, hooks_of
from weft.ir._kinds import Function, Global, Var, kinds_among
from weft.ir._module import Module

_NodeT = TypeVar("_NodeT", bound=Node)
# A hook may change a node's kind, but not its category.
_RootT = TypeVar("_RootT", Module, Expr, Stmt, Type, Node)


def _outside_hook(method: str) -> Error:
    return Error(f"`{method}` can be used only inside a hook")


class Visitor:
    """A traversal that reads. A subclass defines any of these hooks:

    - `visit_for(loop)`, `visit_expr(expr)` and so on, for a kind or a category
    - `visit_binding_call(let, call)` and so on, for a `Let` by its value
    - `visit_definition(var)` and `visit_span(span)`

    The first two replace the default, which is `traverse_children`.
    """

    __module__ = "weft.ir"

    dag: ClassVar[bool] = False
    """Whether a shared node is seen once, and not once for each path to it."""

    __running: _native.Visitation | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        check_hook_names(cls, has_leave=False)

    def traverse(self, root: Node | Module | None) -> None:
        """Visits a node, or each function of a module."""
        if self.__running is None:
            self.__running = _native.Visitation(hooks_of(self, is_dag=self.dag))
            try:
                self.traverse(root)
            finally:
                self.__running = None
        elif isinstance(root, Node) or not (root is None or isinstance(root, Module)):
            self.__running.traverse(root)
        elif root is not None:
            for function in root.values():
                self.__running.traverse(function)

    def traverse_children(self, node: Node) -> None:
        """The default for every kind."""
        if self.__running is None:
            raise _outside_hook("traverse_children")
        self.__running.traverse_children(node)

    def traverse_definition(self, var: Var) -> None:
        """Visits the variable's type, and then calls `visit_definition`."""
        if self.__running is None:
            raise _outside_hook("traverse_definition")
        self.__running.traverse_definition(var)


def _mutate(mutation: _native.Mutation, root: Node | Module) -> Any:
    if not isinstance(root, Node) and isinstance(root, Module):
        return Module({name: mutation.mutate(function) for name, function in root.items()})
    return mutation.mutate(root)


class Mutator:
    """A traversal that rewrites. It has the hooks of a `Visitor`, each returning a replacement.

    It also has `leave_for(loop)` and so on, which run after the children were rewritten. Nodes are
    immutable, and what does not change is shared with the input.
    """

    __module__ = "weft.ir"

    dag: ClassVar[bool] = False
    """Whether a shared node is rewritten once and stays shared."""

    _weft_mutation: _native.Mutation | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        check_hook_names(cls, has_leave=True)

    def mutate(self, root: _RootT) -> _RootT:
        """Rewrites a node, or each function of a module."""
        running = self._weft_mutation
        result: _RootT = self._weft_start(root) if running is None else _mutate(running, root)
        return result

    def _weft_start(self, root: Node | Module) -> Any:
        self._weft_mutation = _native.PlainMutation(hooks_of(self, is_dag=self.dag))
        try:
            return _mutate(self._weft_mutation, root)
        finally:
            self._weft_mutation = None

    def __inside_hook(self, method: str) -> _native.Mutation:
        if self._weft_mutation is None:
            raise _outside_hook(method)
        return self._weft_mutation

    def mutate_children(self, node: _NodeT) -> _NodeT:
        """The default for every kind. A `Seq` may come back as another statement."""
        result: _NodeT = self.__inside_hook("mutate_children").mutate_children(node)
        return result

    def mutate_slot(self, node: _NodeT, slot: str) -> _NodeT:
        """Rewrites one slot, such as `"body"`. Take them in the order of evaluation."""
        result: _NodeT = self.__inside_hook("mutate_slot").mutate_slot(node, slot)
        return result

    def mutate_definition(self, var: Var) -> Var:
        """Rewrites the variable's type, calls `visit_definition`, and remaps the uses."""
        return self.__inside_hook("mutate_definition").mutate_definition(var)

    def remap(self, var: Var, replacement: ExprLike) -> None:
        """Replaces the uses of `var` from here to the end of the current scope."""
        self.__inside_hook("remap").remap(var, replacement)


class GraphMutator(Mutator):
    """Rewrites the funcs of a module, keeping them in A-normal form and inferring their types.

    So a hook may return nested calls.
    """

    __module__ = "weft.ir"

    def _weft_start(self, root: Node | Module) -> Module:
        if not isinstance(root, Module):
            raise TypeError(f"a GraphMutator starts on a Module, not on {type(root).__name__}")
        self._weft_mutation = mutation = _native.GraphMutation(hooks_of(self, is_dag=self.dag))
        try:
            return Module(mutation.run(root))
        finally:
            self._weft_mutation = None

    def __inside_hook(self, method: str) -> _native.GraphMutation:
        if not isinstance(self._weft_mutation, _native.GraphMutation):
            raise _outside_hook(method)
        return self._weft_mutation

    @property
    def builder(self) -> BlockBuilder:
        """What it emits stands ahead of the current statement."""
        return BlockBuilder._borrowing(self.__inside_hook("builder").builder())

    @property
    def module(self) -> Module:
        """The module as it is now."""
        return Module(self.__inside_hook("module").module())

    def lookup(self, expr: Expr) -> Expr:
        """The value that `expr` is bound to, or else `expr`."""
        return self.__inside_hook("lookup").builder().lookup(expr)

    def match(self, pattern: _native.Pattern, expr: Expr) -> _native.Captures | None:
        """Matches a pattern of `weft.ir.patterns`, looking through variables."""
        return self.__inside_hook("match").match(pattern, expr)

    def add_function(self, hint: str, function: Function) -> Global:
        """Adds it to the module as `hint`, with a number appended if that is taken."""
        return self.__inside_hook("add_function").add_function(hint, function)


def rewrite(
    root: _RootT,
    kinds: type[_NodeT] | tuple[type[_NodeT], ...],
    replace: Callable[[_NodeT], Node | StmtLike],
) -> _RootT:
    """Replaces each node of those classes, children first. A shared node is rewritten once."""
    leave = dict.fromkeys(kinds_among(kinds), replace)
    hooks = Hooks(visit={}, leave=leave, binding={}, definition=None, span=None, is_dag=True)
    result: _RootT = _mutate(_native.PlainMutation(hooks), root)
    return result
