"""Keeps gradients out of a graph, and makes it an error to ask for one that it would have had."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch

from weft._errors import UnsupportedError


class _NoBackward(torch.autograd.Function):  # type: ignore[misc]
    """The tensor comes in a list, or autograd would make a view that cannot be changed in place."""

    @staticmethod
    def forward(context: Any, anchor: Any, boxed: list[Any]) -> Any:
        return boxed[0].detach()

    @staticmethod
    def backward(context: Any, *gradients: Any) -> NoReturn:
        raise UnsupportedError(
            'the back end "weft" is for inference, and computes no gradients; '
            "train with the network that `torch.compile` was given"
        )


def _marked(tensor: Any) -> Any:
    return _NoBackward.apply(torch.empty(0, requires_grad=True), [tensor])


def _example_of(node: Any) -> Any:
    """Dynamo's stand-in for the tensor, as it is at the end of the graph. None for a number."""
    example = getattr(node, "meta", {}).get("example_value")
    return example if isinstance(example, torch.Tensor) else None


def compile_for_inference(module: Any, compile: Callable[[], Any]) -> Callable[..., Any]:
    """Calls `compile`, which is to compile Dynamo's graph `module`, with gradients turned off."""
    graph = module.graph
    results = map(_example_of, graph.output_node().args[0])
    wanted = [i for i, each in enumerate(results) if each is not None and each.requires_grad]
    changed = [
        i
        for i, each in enumerate(map(_example_of, graph.find_nodes(op="placeholder")))
        if each is not None and each.grad_fn is not None and each._version > 0
    ]
    switches = graph.find_nodes(op="call_function", target=torch._C._set_grad_enabled)
    last_mode = switches[-1].args[0] if switches else None
    for switch in switches:
        graph.erase_node(switch)
    module.recompile()
    with torch.no_grad():
        run: Callable[..., Any] = compile()
    if not wanted and not changed and last_mode is None:
        return run

    def call(*arguments: Any) -> list[Any]:
        with torch.no_grad():
            results = list(run(*arguments))
        with torch.enable_grad():
            for i in changed:
                arguments[i].mul_(_marked(torch.ones((), dtype=arguments[i].dtype)))
            for i in wanted:
                if not any(results[i] is argument for argument in arguments):
                    results[i] = _marked(results[i])
        if last_mode is not None:
            torch.set_grad_enabled(last_mode)
        return results

    return call
