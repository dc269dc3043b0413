"""What PyTorch assumed of the dynamic sizes. Tracing follows one side of each test of a size."""

import itertools
from typing import Any

import torch
from torch.utils._sympy.printers import PythonPrinter

from weft._conditions import SizeCondition

# PyTorch assumes that a dynamic size is at least this, but does not mean to exclude 0 and 1.
_LEAST_DYNAMIC_SIZE = 2


def _print(expression: Any) -> str:
    text: str = PythonPrinter().doprint(expression)
    return text.replace("torch.sym_float(", "float(")


def _guards_of(environment: Any) -> list[Any]:
    deferred = itertools.chain(*environment.deferred_runtime_asserts.values())
    return list(dict.fromkeys(guard.expr for guard in [*environment.guards, *deferred]))


def conditions_of(program: Any) -> tuple[SizeCondition, ...]:
    """Takes an `ExportedProgram`."""
    homes: dict[Any, tuple[str, int]] = {}
    guards: list[Any] = []
    for node in program.graph.find_nodes(op="placeholder"):
        for axis, size in enumerate(getattr(node.meta.get("val"), "shape", ())):
            if isinstance(size, torch.SymInt):
                homes.setdefault(size.node.expr, (node.name, axis))
                guards = _guards_of(size.node.shape_env)

    conditions = []
    for size, known in program.range_constraints.items():
        if size not in homes:
            continue
        axes = (("size", *homes[size]),)
        if known.lower > _LEAST_DYNAMIC_SIZE:
            conditions.append(SizeCondition(f"size >= {int(known.lower)}", axes))
        if known.upper < 2**62:
            conditions.append(SizeCondition(f"size <= {int(known.upper)}", axes))
    for guard in guards:
        symbols = sorted(guard.free_symbols, key=str)
        if symbols and all(symbol in homes for symbol in symbols):
            named = tuple((str(symbol), *homes[symbol]) for symbol in symbols)
            conditions.append(SizeCondition(_print(guard), named, _LEAST_DYNAMIC_SIZE))
    return tuple(conditions)
