"""What a model says of itself, as ONNX Runtime reports it."""

import json
from collections.abc import Collection, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, Literal

from weft._port import Port
from weft.onnxruntime._element_types import BY_NUMBER, BY_WEFT_NAME

Dim = int | str | None


class NodeArg:
    """An input or an output. It is no tuple, since programs format one with `"%s" % port`."""

    def __init__(self, name: str, type: str, shape: list[Dim]) -> None:
        self.name, self.type, self.shape = name, type, shape

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NodeArg) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"NodeArg(name={self.name!r}, type={self.type!r}, shape={self.shape})"


class ModelMetadata(SimpleNamespace):
    """What a model says of itself, as `InferenceSession.get_modelmeta` gives it."""

    producer_name: str = ""
    graph_name: str = ""
    graph_description: str = ""
    domain: str = ""
    description: str = ""
    version: int = 0
    custom_metadata_map: dict[str, str]


def _describe(port: Port, shape: Sequence[Dim] | None) -> NodeArg:
    plain = BY_WEFT_NAME.get(port.dtype)
    return NodeArg(port.name, plain.tensor_name if plain else port.dtype, list(shape or ()))


def _merged(declared: Dim, computed: Dim, input_symbols: Collection[Dim]) -> Dim:
    """A number outranks a name, and the model's own name outranks one that was inferred."""
    if isinstance(computed, int):
        return None if isinstance(declared, int) and declared != computed else computed
    if declared is not None:
        return declared
    return computed if computed in input_symbols else None


class Declaration:
    """Reads the JSON of frontends/onnx/file/declaration.h. A model that is not ONNX has none."""

    def __init__(self, text: str) -> None:
        self._fields: dict[str, Any] = json.loads(text or "{}")

    @property
    def has_external_data(self) -> bool:
        return bool(self._fields.get("has_external_data"))

    def metadata(self) -> ModelMetadata:
        fields = self._fields.get("metadata", {})
        custom = dict(fields.get("custom_metadata_map", {}))
        return ModelMetadata(**fields | {"custom_metadata_map": custom})

    def names(self, ports: Literal["inputs", "outputs"]) -> list[str]:
        return [port["name"] for port in self._fields.get(ports, ())]

    def weight_names(self) -> set[str]:
        return set(self._fields["weights"])

    def initializers(self) -> list[NodeArg]:
        """Those that ONNX Runtime lets a feed override."""
        return [
            NodeArg(port["name"], BY_NUMBER[port["type"]].tensor_name, list(port["shape"] or ()))
            for port in self._fields.get("initializers", ())
            if port["type"] in BY_NUMBER
        ]

    def inputs(self, ports: Sequence[Port]) -> list[NodeArg]:
        return self._describe_all(ports, "inputs", ())

    def outputs(self, ports: Sequence[Port]) -> list[NodeArg]:
        symbols = {dim for port in self._fields.get("inputs", ()) for dim in port["shape"] or ()}
        return self._describe_all(ports, "outputs", symbols)

    def _describe_all(
        self, ports: Sequence[Port], role: str, symbols: Collection[Dim]
    ) -> list[NodeArg]:
        if not self._fields:
            return [_describe(port, port.shape) for port in ports]
        shapes = {port["name"]: port["shape"] for port in self._fields[role]}
        described = []
        for port in ports:
            shape = shapes.get(port.name)
            if shape and port.shape is not None and len(shape) != len(port.shape):
                # The model contradicts itself, so the shape is reported as unknown.
                shape = None
            elif port.shape is not None:
                pairs = zip(shape or [None] * len(port.shape), port.shape, strict=True)
                shape = [_merged(declared, computed, symbols) for declared, computed in pairs]
            described.append(_describe(port, shape))
        return described

    def sizes_of_symbols(
        self, by_name: Mapping[str, int], by_denotation: Mapping[str, int]
    ) -> dict[str, int]:
        """Turns free-dimension overrides into `dims`. Those that match nothing are dropped."""
        inputs = self._fields["inputs"]
        names = {dim for port in inputs for dim in port["shape"] or ()}
        sizes: dict[str, int] = {}
        for port in inputs:
            for axis, dim in enumerate(port["shape"] or ()):
                size = by_name.get(dim, by_denotation.get(port["denotations"][axis].lower()))
                if size is None or size == dim:
                    continue
                symbol = dim
                if dim in (None, "?"):
                    # This is the name that the importer gives it.
                    symbol = f"{port['name']}_dim{axis}"
                    while symbol in names:
                        symbol += "_"
                if isinstance(dim, int) or sizes.setdefault(symbol, size) != size:
                    raise ValueError(
                        f"axis {axis} of the input `{port['name']}` is {sizes.get(symbol, dim)}, "
                        f"so it cannot be overridden with {size}"
                    )
        return sizes
