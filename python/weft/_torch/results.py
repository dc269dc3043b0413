"""Makes a graph's results from a model's outputs, with the strides and aliases of eager PyTorch.

A model's outputs are dense and share no memory. So the views at the end of a graph are left out of
the model, and PyTorch takes them. Each other tensor is computed with its axes in memory order.
"""

import operator
from collections.abc import Sequence
from typing import Any

import torch

aten = torch.ops.aten

_ASSERTIONS = (aten._assert_async.default, aten._assert_async.msg, aten._assert_scalar.default)


def _hint(size: Any) -> int | None:
    hint: int | None = size.node.hint if isinstance(size, torch.SymInt) else size
    return hint


def _memory_order(tensor: Any) -> list[int]:
    """Lists the axes from the outermost in memory. One of size 1 or stride 0 keeps its place."""
    strides, sizes = list(map(_hint, tensor.stride())), list(map(_hint, tensor.shape))
    order = list(range(tensor.dim()))
    movable = [axis for axis in order if strides[axis] and sizes[axis] != 1]
    for place, axis in zip(movable, sorted(movable, key=lambda a: -(strides[a] or 0)), strict=True):
        order[place] = axis
    return order


def _is_view(node: Any) -> bool:
    if node.target is operator.getitem:
        return _is_view(node.args[0])
    return bool(getattr(node.target, "is_view", False))


def _is_arithmetic_on_sizes(node: Any) -> bool:
    """Python does it exactly, where the exporter would round each float to 32 bits."""
    numbers = (torch.SymBool, torch.SymFloat, torch.SymInt)
    # Dynamo returns a float in a tensor.
    gives_number = node.target is aten.scalar_tensor.default or isinstance(
        node.meta["val"], numbers
    )
    return gives_number and all(
        isinstance(each.meta["val"], numbers) for each in node.all_input_nodes
    )


def _take_tensor(outputs: Sequence[Any], position: int, dtype: Any, axes: list[int]) -> Any:
    tensor = torch.from_dlpack(outputs[position]).to(dtype)
    return tensor if axes == sorted(axes) else tensor.permute(axes).detach()


def _take_number(outputs: Sequence[Any], position: int) -> Any:
    return outputs[position].item()


def split_off_results(graph: Any) -> Any:
    """Leaves `graph` with the outputs that a model is to compute.

    Gives a function from the graph's arguments and those outputs to its former results.
    """
    rest = torch.fx.Graph()
    arguments, outputs = rest.placeholder("arguments"), rest.placeholder("outputs")
    positions = {node: i for i, node in enumerate(graph.find_nodes(op="placeholder"))}
    end = graph.output_node()
    computed: list[Any] = []
    copies: dict[Any, Any] = {}

    def compute(node: Any) -> Any:
        value, position = node.meta["val"], len(computed)
        if not isinstance(value, torch.Tensor):
            computed.append(node)
            return rest.call_function(_take_number, (outputs, position))
        order = _memory_order(value)
        if order != sorted(order):
            with graph.inserting_before(end):
                node = graph.call_function(aten.permute.default, (node, order))
            node.meta["val"] = value.permute(order)
        computed.append(node)
        axes = list(map(order.index, range(len(order))))
        return rest.call_function(_take_tensor, (outputs, position, value.dtype, axes))

    def copy_of(node: Any) -> Any:
        if node not in copies:
            if node in positions:
                copies[node] = rest.call_function(operator.getitem, (arguments, positions[node]))
            elif _is_view(node) or _is_arithmetic_on_sizes(node):
                copies[node] = rest.node_copy(node, copy_of)
            else:
                copies[node] = compute(node)
        return copies[node]

    # The exporter would drop these.
    for node in [node for node in graph.nodes if node.target in _ASSERTIONS]:
        rest.node_copy(node, copy_of)
        graph.erase_node(node)
    rest.output(list(torch.fx.map_arg(end.args[0], copy_of)))
    end.args = (tuple(computed),)
    graph.eliminate_dead_code()
    return torch.fx.GraphModule({}, rest).forward
