"""`torch.compile(network, backend="weft")`, which an entry point of the package names."""

import functools
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.utils.dlpack import to_dlpack

from weft._errors import UnsupportedError
from weft._model import Model
from weft._options import Options, checked_options
from weft._torch.decompositions import DECOMPOSITIONS, restore_attention
from weft._torch.export import EAGER_REMEDY, program_to_source
from weft._torch.gradients import compile_for_inference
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
        try:
            model = self._model_for(arguments)
        except UnsupportedError as error:
            raise UnsupportedError(f"{error}\n{EAGER_REMEDY}") from None
        return model.run([_to_weft(arguments[self._positions[port.name]]) for port in model.inputs])

    def _model_for(self, arguments: Sequence[Any]) -> Model:
        weights = [arguments[self._positions[name]] for name in self._weights]
        identities = tuple(map(id, weights))
        if known := self._frozen.get(identities):
            return known[0]
        model = self._models.model_for(
            dict(zip(self._weights, map(_to_weft, weights), strict=True))
        )
        if self._is_frozen:
            # Another tensor may get the identity of one that is freed.
            def forget(freed: object) -> None:
                self._frozen.pop(identities, None)

            self._frozen[identities] = (model, [weakref.ref(each, forget) for each in weights])
        return model


def compile_graph(
    module: Any,
    example_inputs: list[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """`options` may have `freeze`, and the fields of `Options`. `mode` only tunes Inductor."""
    for example in example_inputs:
        if isinstance(example, torch.Tensor) and example.device.type != "cpu":
            raise UnsupportedError(
                f"Weft takes tensors on the CPU, but one is on {example.device}; call `.cpu()`"
            )
    keywords = {"threads": torch.get_num_threads(), **(options or {})}
    is_frozen = bool(keywords.pop("freeze", False))
    if unknown := keywords.keys() - set(Options._fields):
        known = ", ".join([*Options._fields, "freeze"])
        raise TypeError(f'the back end "weft" has no option `{min(unknown)}`; it has {known}')
    compile_functional = functools.partial(
        _compile_functional, options=checked_options(**keywords), is_frozen=is_frozen
    )
    functionalize = aot_autograd(fw_compiler=compile_functional, decompositions=DECOMPOSITIONS)
    return compile_for_inference(module, lambda: functionalize(module, example_inputs))


def _compile_functional(module: Any, example_inputs: Any, options: Options, is_frozen: bool) -> Any:
    restore_attention(module.graph)
    make_results = split_off_results(module.graph)
    if not module.graph.output_node().all_input_nodes:
        return make_boxed_func(lambda *arguments: make_results(arguments, ()))
    compute = _CompiledGraph(module, options, is_frozen)
    return make_boxed_func(lambda *arguments: make_results(arguments, compute(arguments)))
