"""Turns a network or an exported program into an ONNX model in memory."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from torch.utils import _pytree as pytree

from weft._conditions import SizeCondition
from weft._errors import UnsupportedError
from weft._progress import showing_progress
from weft._source import Source
from weft._torch import exporter_faults
from weft._torch.assumptions import conditions_of

NAME = b"<torch>"
"""What messages call such a model."""

EAGER_REMEDY = (
    "To leave an op to PyTorch, use `torch.compile`, and put `torch.compiler.disable` on the "
    "function that calls it. For dropout, call `eval()` on the network."
)


def export_network(network: Any, *arguments: Any, **options: Any) -> Any:
    try:
        with showing_progress(lambda: "exporting the network from PyTorch"):
            program = torch.onnx.export(
                network,
                *arguments,
                dynamo=True,
                verbose=False,
                opset_version=exporter_faults.OPSET,
                custom_translation_table=exporter_faults.TRANSLATIONS,
                **options,
            )
    except torch.onnx.OnnxExporterError as error:
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        reason = str(cause).strip().partition("\n")[0]
        message = f"PyTorch's ONNX exporter failed: {reason}\n{EAGER_REMEDY}"
        raise UnsupportedError(message) from error
    exporter_faults.refuse_misexported(program.exported_program.graph, EAGER_REMEDY)
    return program


def _to_source(program: Any) -> Source:
    """The weights pass as arrays, so they are not copied, nor held to protobuf's 2 GiB."""
    graph = program.model.graph
    constants = {}
    for name in list(graph.initializers):
        value = graph.initializers.pop(name)
        constants[name] = value.const_value.numpy()
        value.const_value = None
        graph.inputs.append(value)
    return Source(NAME, program.model_proto.SerializeToString(), constants=constants)


def program_to_source(program: Any, input_names: list[str]) -> Source:
    """Takes an `ExportedProgram` that changes no tensor in place."""
    return _to_source(export_network(program, input_names=input_names))


def _refuse_state(program: Any) -> None:
    signature = program.graph_signature
    changed = [*signature.buffers_to_mutate.values(), *signature.user_inputs_to_mutate.values()]
    if changed:
        raise UnsupportedError(
            f"the network changes `{changed[0]}` in place, which a compiled model cannot do; "
            'use `torch.compile(network, backend="weft")`, or for a batch norm call `eval()`'
        )


def _name_outputs_by_keys(program: Any) -> None:
    """A network that gives a dict has its outputs named by the keys, and not by their ops."""
    graph, structure = program.model.graph, program.exported_program.call_spec.out_spec
    numbered = pytree.tree_unflatten(list(range(structure.num_leaves)), structure)
    if not isinstance(numbered, Mapping) or structure.num_leaves != len(graph.outputs):
        return
    values = [*graph.inputs, *graph.initializers.values()]
    taken = {
        value.name for value in values + [out for node in graph.all_nodes() for out in node.outputs]
    }
    for key, position in numbered.items():
        if isinstance(position, int) and str(key) not in taken:
            graph.outputs[position].name = str(key)


def _in_order_of_parameters(network: Any, named: Mapping[str, Any]) -> dict[str, Any]:
    """The model's inputs get this order, so that it can be called by position as the network is."""
    declared = [name for name in inspect.signature(network.forward).parameters if name in named]
    return {name: named[name] for name in [*declared, *named]}


def to_source(
    network: Any, example_inputs: Any, dynamic_shapes: Any
) -> tuple[Source, tuple[SizeCondition, ...]]:
    """Takes an `ExportedProgram`, or a `Module` with inputs as a tensor, a tuple or a dict."""
    if isinstance(network, torch.export.ExportedProgram):
        program = export_network(network)
    elif example_inputs is None:
        raise TypeError(
            "a torch.nn.Module needs example inputs, as in `weft.compile(network, (x,))`"
        )
    elif isinstance(example_inputs, Mapping):
        named = _in_order_of_parameters(network, example_inputs)
        program = export_network(network, kwargs=named, dynamic_shapes=dynamic_shapes)
    else:
        is_several = isinstance(example_inputs, tuple | list)
        arguments = tuple(example_inputs) if is_several else (example_inputs,)
        program = export_network(network, arguments, dynamic_shapes=dynamic_shapes)
    _refuse_state(program.exported_program)
    _name_outputs_by_keys(program)
    return _to_source(program), conditions_of(program.exported_program)
