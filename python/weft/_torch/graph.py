"""Makes an `ExportedProgram` of the functional graph that AOTAutograd gives a back end.

`torch.export` would trace the graph again with symbols of its own, and what it assumed of their
sizes would be lost. This keeps Dynamo's symbols, so Dynamo guards whatever the exporter assumes.
"""

from typing import Any, NamedTuple

import torch
from torch.export import graph_signature as signature
from torch.utils import _pytree as pytree

aten = torch.ops.aten


class Program(NamedTuple):
    exported: Any
    """Its inputs are the arguments at `positions`, and then `literals`."""
    positions: list[int]
    literals: list[Any]
    tables: set[int]
    """The positions of arguments from which rows are only looked up."""


def _read_sizes_from_tensors(graph: Any) -> None:
    """Dynamo passes each symbolic size as an argument, which would hide its tie to the shape."""
    placeholders = graph.find_nodes(op="placeholder")
    homes: dict[Any, tuple[Any, int]] = {}
    for node in placeholders:
        for axis, size in enumerate(getattr(node.meta.get("val"), "shape", ())):
            if isinstance(size, torch.SymInt):
                homes.setdefault(size.node.expr, (node, axis))
    for node in placeholders:
        value = node.meta.get("val")
        if node.users and isinstance(value, torch.SymInt) and value.node.expr in homes:
            with graph.inserting_after(placeholders[-1]):
                size = graph.call_function(aten.sym_size.int, homes[value.node.expr])
            size.meta["val"] = value
            node.replace_all_uses_with(size)


def _lift_literals(module: Any) -> list[Any]:
    """Turns the tensors that the graph holds into further inputs, and gives them."""
    graph = module.graph
    literals: list[Any] = []
    for node in graph.find_nodes(op="get_attr"):
        literal = getattr(module, node.target)
        if isinstance(literal, torch.Tensor):
            first_op = next(each for each in graph.nodes if each.op != "placeholder")
            with graph.inserting_before(first_op):
                lifted = graph.placeholder(f"literal{len(literals)}")
            lifted.meta["val"] = node.meta["val"]
            node.replace_all_uses_with(lifted)
            graph.erase_node(node)
            literals.append(literal)
    return literals


def _argument_of(node: Any) -> Any:
    kinds = {
        torch.SymBool: signature.SymBoolArgument,
        torch.SymFloat: signature.SymFloatArgument,
        torch.SymInt: signature.SymIntArgument,
        int: signature.SymIntArgument,
    }
    return kinds.get(type(node.meta["val"]), signature.TensorArgument)(node.name)


def _as_exported(module: Any) -> Any:
    inputs, outputs = module.graph.find_nodes(op="placeholder"), module.graph.output_node().args[0]
    call = torch.export.ModuleCallSignature(
        inputs=[],
        outputs=[],
        in_spec=pytree.tree_structure((tuple(inputs), {})),
        out_spec=pytree.tree_structure(tuple(outputs)),
    )
    user_input, user_output = signature.InputKind.USER_INPUT, signature.OutputKind.USER_OUTPUT
    return torch.export.ExportedProgram(
        root=module,
        graph=module.graph,
        graph_signature=signature.ExportGraphSignature(
            [signature.InputSpec(user_input, _argument_of(node), None) for node in inputs],
            [signature.OutputSpec(user_output, _argument_of(node), None) for node in outputs],
        ),
        state_dict={},
        range_constraints={},
        module_call_graph=[torch.export.ModuleCallEntry("", call)],
    )


def _is_table(node: Any) -> bool:
    return all(
        user.target is aten.embedding.default and user.args[0] is node for user in node.users
    )


def to_program(module: Any) -> Program:
    """Changes `module`, which is of no use afterwards."""
    graph = module.graph
    _read_sizes_from_tensors(graph)
    positions, tables = [], set()
    for position, node in enumerate(graph.find_nodes(op="placeholder")):
        if not node.users:
            graph.erase_node(node)
            continue
        positions.append(position)
        if _is_table(node):
            tables.add(position)
    literals = _lift_literals(module)
    module.recompile()
    return Program(_as_exported(module), positions, literals, tables)
