"""Compiles a graph with its weights as constants, and notices when they change."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

from weft import _native
from weft._compile import open_source
from weft._model import Model
from weft._options import Options
from weft._source import Source

# Networks of one class share a graph, so each set of weights gets a model of its own. Past this
# many, the weights that differ become inputs, which is slower to run but compiles no more.
_MOST_MODELS = 4


class _Variants(NamedTuple):
    weights: tuple[str, ...]
    """The names of the inputs that are compiled in."""
    models: dict[tuple[str, ...], Model]
    """A model for each list of their digests."""


class ModelsByWeights:
    """PyTorch does not count a write through `.data` or NumPy, so each call hashes the weights."""

    def __init__(self, source: Source, weights: list[str], options: Options) -> None:
        self._source = source
        self._options = options
        self._variants = _Variants(tuple(weights), {})
        self._lock = threading.Lock()

    def model_for(self, tensors: Mapping[str, object]) -> Model:
        """`tensors` has each weight by its name. Some may be among the model's inputs."""
        variants = self._variants
        if model := variants.models.get(self._key(variants, tensors)):
            return model
        with self._lock:
            if len(self._variants.models) == _MOST_MODELS:
                self._release_changing(tensors)
            variants = self._variants
            key = self._key(variants, tensors)
            if key not in variants.models:
                constants = {name: tensors[name] for name in variants.weights}
                source = self._source._replace(constants={**self._source.constants, **constants})
                variants.models[key] = open_source(source, self._options)[0]
            return variants.models[key]

    def _key(self, variants: _Variants, tensors: Mapping[str, object]) -> tuple[str, ...]:
        weights = [tensors[name] for name in variants.weights]
        return tuple(_native.digests(weights, self._options.threads or 1))

    def _release_changing(self, tensors: Mapping[str, object]) -> None:
        weights, models = self._variants
        histories = zip(self._key(self._variants, tensors), *models, strict=True)
        steady = (
            name for name, seen in zip(weights, histories, strict=True) if len(set(seen)) == 1
        )
        self._variants = _Variants(tuple(steady), {})
