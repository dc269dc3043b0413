"""Turns a network or an exported program into an ONNX model in memory."""

from collections.abc import Mapping
from typing import Any

import torch

from weft._errors import UnsupportedError
from weft._progress import showing_progress
from weft._source import Source

NAME = b"<torch>"
"""What messages call such a model."""


def _export(network: Any, *arguments: Any, **options: Any) -> Any:
    try:
        import onnxscript  # noqa: F401
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "PyTorch's ONNX exporter needs onnxscript: pip install 'weft[torch]'", name=error.name
        ) from None
    with showing_progress(lambda: "exporting the network from PyTorch"):
        return torch.onnx.export(network, *arguments, dynamo=True, verbose=False, **options)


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
    return _to_source(_export(program, input_names=input_names))


def _refuse_state(program: Any) -> None:
    signature = program.graph_signature
    changed = [*signature.buffers_to_mutate.values(), *signature.user_inputs_to_mutate.values()]
    if changed:
        raise UnsupportedError(
            f"the network changes `{changed[0]}` in place, which a compiled model cannot do; "
            'call `network.eval()`, or use `torch.compile(network, backend="weft")`'
        )


def to_source(network: Any, example_inputs: Any, dynamic_shapes: Any) -> Source:
    """Takes an `ExportedProgram`, or a `Module` with inputs as a tensor, a tuple or a dict."""
    if isinstance(network, torch.export.ExportedProgram):
        program = _export(network)
    elif example_inputs is None:
        raise TypeError(
            "a torch.nn.Module needs example inputs, as in `weft.compile(network, (x,))`"
        )
    elif isinstance(example_inputs, Mapping):
        program = _export(network, kwargs=dict(example_inputs), dynamic_shapes=dynamic_shapes)
    else:
        is_several = isinstance(example_inputs, tuple | list)
        arguments = tuple(example_inputs) if is_several else (example_inputs,)
        program = _export(network, arguments, dynamic_shapes=dynamic_shapes)
    _refuse_state(program.exported_program)
    return _to_source(program)
