"""Where variables are defined and used."""

from weft import _native, ir


class UseDef:
    """The definitions and the uses of the variables in a function, or in any other node.

    It reads the node once, so each question is quick.
    """

    def __init__(self, root: ir.Node) -> None:
        self._native = _native.UseDef(root)

    def definition(self, var: ir.Var) -> ir.Node | None:
        """The `Let`, `For`, `Function` or other node that defines it, if exactly one does."""
        return self._native.definition(var)

    def value(self, var: ir.Var) -> ir.Expr | None:
        """The value that a `Let` gives it, or None."""
        return self._native.value(var)

    def users(self, var: ir.Var) -> list[ir.Stmt]:
        """The innermost statement around each use, those in types too, in order and once each."""
        return self._native.users(var)
