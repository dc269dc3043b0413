"""`torch.compile(network, backend="weft")`, which an entry point of the package names."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.utils.dlpack import to_dlpack

from weft._errors import UnsupportedError
from weft._model import Model
from weft._options import Options, checked_options
from weft._torch.export import program_to_source
from weft._torch.graph import to_program
from weft._torch.results import split_off_results
from weft._torch.weights import ModelsByWeights


def _to_weft(argument: Any) -> object:
    if isinstance(argument, torch.Tensor):
        return to_dlpack(argument.detach().resolve_neg().contiguous())
    return np.asarray(argument)


class _CompiledGraph:
    """Runs one functional graph of ATen ops. It compiles at its first call, given the weights."""

    def __init__(self, module: Any, options: Options, is_frozen: bool) -> None:
        metadata = torch._guards.TracingContext.get().fw_metadata
        program = to_program(module)
        self._positions = {f"argument{position}": position for position in program.positions}
        literals = {f"literal{i}": literal for i, literal in enumerate(program.literals)}
        source = program_to_source(program.exported, [*self._positions, *literals])
        with unset_fake_temporarily():
            arrays = {name: _to_weft(literal) for name, literal in literals.items()}
        source = source._replace(constants={**source.constants, **arrays})
        # A constant table would gain nothing, and it is often most of what there is to hash.
        constant = set(metadata.static_input_indices) - program.tables
        constant -= set(metadata.mutated_inp_runtime_indices)
        self._weights = [name for name, at in self._positions.items() if at in constant]
        self._models = ModelsByWeights(source, self._weights, options)
        self._is_frozen = is_frozen
        self._frozen: dict[tuple[int, ...], tuple[Model, list[Any]]] = {}

    def __call__(self, arguments: Sequence[Any]) -> Sequence[Any]:
        model = self._model_for(arguments)
        return model.run([_to_weft(arguments[self._positions[port.name]]) for port in model.inputs])

    def _model_for(self, arguments: Sequence[Any]) -> Model:
        weights = [arguments[self._positions[name]] for name in self._weights]
        identities = tuple(map(id, weights))
        if identities in self._frozen:
            return self._frozen[identities][0]
        model = self._models.model_for(
            dict(zip(self._weights, map(_to_weft, weights), strict=True))
        )
        if self._is_frozen:
            # Holding the weights keeps their identities from being used again.
            self._frozen[identities] = (model, weights)
        return model


class _NoBackward(torch.autograd.Function):  # type: ignore[misc]
    """Marks a result that should have had a gradient, so that none goes missing unnoticed."""

    @staticmethod
    def forward(context: Any, anchor: Any, boxed: list[Any]) -> Any:
        return boxed[0]

    @staticmethod
    def backward(context: Any, *gradients: Any) -> NoReturn:
        raise UnsupportedError(
            'the back end "weft" is for inference, and computes no gradients; '
            "train with the network that `torch.compile` was given"
        )


def _needs_gradient(node: Any) -> bool:
    example = getattr(node, "meta", {}).get("example_value")
    return bool(getattr(example, "requires_grad", False))


def _refusing_gradients(run: Callable[..., Any], wanted: list[bool]) -> Callable[..., Any]:
    def call(*arguments: Any) -> list[Any]:
        anchor = torch.empty(0, requires_grad=True)
        return [
            _NoBackward.apply(anchor, [result])
            if is_wanted and not result.requires_grad
            else result
            for result, is_wanted in zip(run(*arguments), wanted, strict=True)
        ]

    return call


def compile_graph(
    module: Any,
    example_inputs: list[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """`options` are the keywords of `weft.compile`, and `freeze`. `mode` only tunes Inductor."""
    for example in example_inputs:
        if isinstance(example, torch.Tensor) and example.device.type != "cpu":
            raise UnsupportedError(
                f"Weft takes tensors on the CPU, but one is on {example.device}; call `.cpu()`"
            )
    keywords = {"threads": torch.get_num_threads(), **(options or {})}
    is_frozen = bool(keywords.pop("freeze", False))
    compile_functional = functools.partial(
        _compile_functional, options=checked_options(**keywords), is_frozen=is_frozen
    )
    wanted = list(map(_needs_gradient, module.graph.output_node().args[0]))
    with torch.no_grad():
        run: Callable[..., Any] = aot_autograd(fw_compiler=compile_functional)(
            module, example_inputs
        )
    return _refusing_gradients(run, wanted) if any(wanted) else run


def _compile_functional(module: Any, example_inputs: Any, options: Options, is_frozen: bool) -> Any:
    make_results = split_off_results(module.graph)
    if not module.graph.output_node().all_input_nodes:
        return make_boxed_func(lambda *arguments: make_results(arguments, ()))
    compute = _CompiledGraph(module, options, is_frozen)
    return make_boxed_func(lambda *arguments: make_results(arguments, compute(arguments)))
