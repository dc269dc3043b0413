"""Steps a decoder through tokens, knowing only the names of its inputs and outputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from weft._arrays import numpy_dtype
from weft._errors import UnsupportedError
from weft._generation.folder import Layout
from weft._port import Port
from weft.onnxruntime import InferenceSession, SessionOptions

Array = NDArray[Any]

_PAST, _PRESENT = "past_key_values.", "present."
# A long prompt goes through in parts, which bounds the memory of its logits.
_MOST_TOKENS_IN_STEP = 256
_POSITIONAL = ("input_ids", "attention_mask", "position_ids", "cache_position", "use_cache_branch")
_OF_ENCODER = ("encoder_hidden_states", "encoder_attention_mask")


class State(NamedTuple):
    """What a decoder has seen. No step changes one, so any number may go on from it."""

    tokens: tuple[int, ...]
    arrays: Mapping[str, Array]
    """The cache, and what an encoder gave, by the names of the decoder's inputs."""


def _grows(name: str) -> bool:
    return name.startswith(_PAST) and ".encoder." not in name


class _Graph:
    def __init__(self, path: Path, head_size: int | None, options: Mapping[str, Any]) -> None:
        fixed = SessionOptions()
        fixed.add_free_dimension_override_by_name("batch_size", 1)
        if head_size:
            fixed.add_free_dimension_override_by_name("kv_cache_dim", head_size)
        self._model = InferenceSession(path, fixed, **options)._model
        self.inputs = {port.name: port for port in self._model.inputs}
        # Each part of a cache goes by the name of the input that takes it next.
        self.outputs = [port.name.replace(_PRESENT, _PAST, 1) for port in self._model.outputs]

    def run(self, known: Mapping[str, object]) -> dict[str, Array]:
        ports = self.inputs.values()
        feed = [np.asarray(known[port.name], numpy_dtype(port.dtype)) for port in ports]
        return dict(zip(self.outputs, self._model.run(feed), strict=True))


def _empty_cache(port: Port) -> Array:
    shape = list(port.shape or ())
    if len(shape) != 4 or not all(isinstance(size, int) for size in shape[1::2]):
        raise UnsupportedError(
            f"the cache `{port.name}` must be [batch, heads, tokens, width], with numbers for "
            f"the heads and the width, but is {shape}"
        )
    return np.empty((1, int(shape[1] or 0), 0, int(shape[3] or 0)), numpy_dtype(port.dtype))


class Decoder:
    def __init__(self, layout: Layout, options: Mapping[str, Any]) -> None:
        self._graph = _Graph(layout.decoder, layout.head_size, options)
        self._encoder = layout.encoder and _Graph(layout.encoder, None, options)
        inputs, outputs = self._graph.inputs, self._graph.outputs
        known = _POSITIONAL + (_OF_ENCODER if self._encoder else ())
        caches = [name for name in inputs if name.startswith(_PAST)]
        unknown = [name for name in inputs if name not in known and name not in caches]
        if unknown or not caches or {"logits", *filter(_grows, caches)} - {*outputs}:
            raise UnsupportedError(
                f"{layout.decoder} is no decoder that Weft knows"
                + (f", as it takes `{unknown[0]}`" if unknown else "")
                + f". One takes `input_ids` and `{_PAST}*`, and gives `logits` and `{_PRESENT}*`"
            )
        self.empty = State((), {name: _empty_cache(inputs[name]) for name in caches})
        # A merged decoder may lack a causal mask in the branch that has a past.
        self._resumes_with_one_token = "use_cache_branch" in inputs

    def encode(self, source: object) -> State:
        """`source` is one row of the encoder's input, such as token ids or a spectrogram."""
        assert self._encoder
        rows = np.asarray(source)[None]
        mask = np.ones(rows.shape[:2])
        inputs = dict.fromkeys(self._encoder.inputs, rows) | {"attention_mask": mask}
        arrays = self._encoder.run(inputs)
        hidden = arrays.pop(self._encoder.outputs[0])
        arrays |= zip(_OF_ENCODER, (hidden, np.ones(hidden.shape[:2], np.int64)), strict=True)
        return State((), {**self.empty.arrays, **arrays})

    def rewound(self, state: State, tokens: Sequence[int]) -> State:
        """What `state` has of `tokens`, short of the last, whose logits are needed."""
        pairs = enumerate(zip(state.tokens, tokens[:-1], strict=False))
        most = min(len(state.tokens), len(tokens) - 1)
        count = next((i for i, (seen, wanted) in pairs if seen != wanted), most)
        if self._resumes_with_one_token and count < len(tokens) - 1:
            return self.empty
        arrays = {name: array[:, :, :count] for name, array in state.arrays.items()}
        return State(state.tokens[:count], arrays)

    def advance(self, state: State, tokens: Sequence[int]) -> tuple[State, Array]:
        """Gives the logits of what follows the last token."""
        part = len(tokens) if self._resumes_with_one_token else _MOST_TOKENS_IN_STEP
        for first in range(0, len(tokens), part):
            state, logits = self._step(state, tokens[first : first + part])
        return state, logits

    def _step(self, state: State, tokens: Sequence[int]) -> tuple[State, Array]:
        seen = len(state.tokens)
        positions = np.arange(seen, seen + len(tokens))
        known = [tokens], np.ones((1, positions[-1] + 1)), [positions], positions, [seen > 0]
        results = self._graph.run({**dict(zip(_POSITIONAL, known, strict=True)), **state.arrays})
        # What a decoder computes from the encoder, it gives only in its first step.
        renewed = (name for name in state.arrays if name in results and (_grows(name) or not seen))
        arrays = {**state.arrays, **{name: results[name] for name in renewed}}
        return State((*state.tokens, *tokens), arrays), results["logits"][0, -1].astype(np.float32)
