"""The part of ONNX Runtime's interface that most programs use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from weft._errors import Error
from weft._model import Port, compile
from weft._paths import Path

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ONNX_NAMES = {
    "bool": "bool",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float",
    "f64": "double",
    "index": "int64",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


class NodeArg(NamedTuple):
    """An input or an output, as ONNX Runtime describes it."""

    name: str
    type: str
    shape: list[int | str | None]


def _describe(port: Port) -> NodeArg:
    return NodeArg(port.name, f"tensor({_ONNX_NAMES[port.dtype]})", list(port.shape or ()))


class InferenceSession:
    """Stands in for `onnxruntime.InferenceSession`. `options` are those of `weft.compile`."""

    __module__ = "weft"

    def __init__(
        self,
        path_or_bytes: Path | bytes,
        *,
        providers: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        if providers and "CPUExecutionProvider" not in providers:
            raise ValueError("the only provider is CPUExecutionProvider; see also target='opencl'")
        self._model = compile(path_or_bytes, **options)
        self._positions = {port.name: i for i, port in enumerate(self._model.outputs)}

    def get_inputs(self) -> list[NodeArg]:
        return [_describe(port) for port in self._model.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [_describe(port) for port in self._model.outputs]

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, object]
    ) -> list[NDArray[Any]]:
        """Gives the outputs that are named, or with no names, all of them."""
        if isinstance(output_names, str):
            raise TypeError("`output_names` must be a list of names, or None")
        for name in output_names or ():
            if name not in self._positions:
                raise Error(
                    f"the model has no output `{name}`; it has {', '.join(self._positions)}"
                )
        results = self._model.run(input_feed)
        if not output_names:
            return list(results)
        return [results[self._positions[name]] for name in output_names]
