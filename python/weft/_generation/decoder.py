"""Steps a decoder through tokens, knowing only the names of its inputs and outputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weft import _native
from weft._arrays import numpy_dtype
from weft._compile import open_source
from weft._errors import Error, UnsupportedError
from weft._generation.folder import Layout
from weft._model import Model
from weft._native import DeviceArray
from weft._options import checked_options
from weft._paths import encode_path
from weft._port import Port
from weft._source import Source
from weft.onnxruntime._declaration import Declaration

Array = NDArray[Any]

_PAST, _PRESENT = "past_key_values.", "present."
# A long prompt goes through in parts, which bounds its memory and spares most masked scores.
_MOST_TOKENS_IN_STEP = 128
_POSITIONAL = ("input_ids", "attention_mask", "position_ids", "cache_position", "use_cache_branch")
_OF_ENCODER = ("encoder_hidden_states", "encoder_attention_mask")


def _grows(name: str) -> bool:
    return name.startswith(_PAST) and ".encoder." not in name


def _declared(path: Path, head_size: int | None) -> tuple[Source, Declaration]:
    source = Source(encode_path(path))
    declaration = Declaration(_native.read_declaration(source))
    sizes = {"batch_size": 1} | ({"kv_cache_dim": head_size} if head_size else {})
    return source._replace(dims=declaration.sizes_of_symbols(sizes, {})), declaration


def _as_input(given: object, port: Port) -> Array | DeviceArray:
    return given if isinstance(given, DeviceArray) else np.asarray(given, numpy_dtype(port.dtype))


def _run(model: Model, known: Mapping[str, object]) -> dict[str, Array]:
    """Each part of a cache goes by the name of the input that takes it next."""
    feed = [_as_input(known[port.name], port) for port in model.inputs]
    names = (port.name.replace(_PRESENT, _PAST, 1) for port in model.outputs)
    return dict(zip(names, model.run(feed), strict=True))


def _empty_cache(port: Port) -> Array:
    shape = list(port.shape or ())
    if len(shape) != 4 or not all(isinstance(size, int) for size in shape[1::2]):
        raise UnsupportedError(
            f"the cache `{port.name}` must be [batch, heads, tokens, width], with numbers for "
            f"the heads and the width, but is {shape}"
        )
    return np.empty((1, int(shape[1] or 0), 0, int(shape[3] or 0)), numpy_dtype(port.dtype))


class Decoder:
    """The compiled graphs, which any number of sessions share."""

    def __init__(self, layout: Layout, keywords: Mapping[str, Any]) -> None:
        options = checked_options(**keywords)
        source, declaration = _declared(layout.decoder, layout.head_size)
        inputs, outputs = declaration.names("inputs"), declaration.names("outputs")
        known = _POSITIONAL + (_OF_ENCODER if layout.encoder else ())
        unknown = [name for name in inputs if name not in known and not name.startswith(_PAST)]
        state = {name: name.replace(_PAST, _PRESENT, 1) for name in inputs if _grows(name)}
        if unknown or not state or {"logits", *state.values()} - {*outputs}:
            raise UnsupportedError(
                f"{layout.decoder} is no decoder that Weft knows"
                + (f", as it takes `{unknown[0]}`" if unknown else "")
                + f". One takes `input_ids` and `{_PAST}*`, and gives `logits` and `{_PRESENT}*`"
            )
        source = source._replace(state=tuple(state.items()), last_rows=("logits",))
        self.model = open_source(source, options)[0]
        self.encoder = (
            layout.encoder and open_source(_declared(layout.encoder, None)[0], options)[0]
        )
        # A merged decoder may lack a causal mask in the branch that has a past.
        self.resumes_with_one_token = "use_cache_branch" in inputs or layout.has_square_mask


class Session:
    """One sequence of tokens, whose cache stays inside a model of its own."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._model = decoder.model.new_session()
        self._tokens: list[int] = []
        self._encoded: dict[str, DeviceArray] = {}

    def __len__(self) -> int:
        return len(self._tokens)

    def encode(self, source: object) -> None:
        """`source` is one row of the encoder's input, such as token ids or a spectrogram."""
        encoder = self._decoder.encoder
        assert encoder
        self._keep(0)
        rows = np.asarray(source)[None]
        inputs = {port.name: rows for port in encoder.inputs}
        arrays = _run(encoder, inputs | {"attention_mask": np.ones(rows.shape[:2])})
        hidden = arrays.pop(encoder.outputs[0].name)
        arrays |= zip(_OF_ENCODER, (hidden, np.ones(hidden.shape[:2], np.int64)), strict=True)
        caches = (port for port in self._model.inputs if port.name.startswith(_PAST))
        self._hold({port.name: _empty_cache(port) for port in caches} | arrays)

    def rewind_for(self, tokens: Sequence[int]) -> None:
        """Keeps what it has of `tokens`, short of the last, whose logits are needed."""
        pairs = enumerate(zip(self._tokens, tokens[:-1], strict=False))
        most = min(len(self._tokens), len(tokens) - 1)
        count = next((i for i, (seen, wanted) in pairs if seen != wanted), most)
        is_whole = self._model.state_length == len(self._tokens)
        may_resume = not self._decoder.resumes_with_one_token or count == len(tokens) - 1
        try:
            self._keep(count if is_whole and may_resume else 0)
        except Error:
            # A cache that is not appended to in place goes back only to its start.
            self._keep(0)

    def advance(self, tokens: Sequence[int]) -> Array:
        """Gives the logits of what follows the last token."""
        part = len(tokens) if self._decoder.resumes_with_one_token else _MOST_TOKENS_IN_STEP
        for first in range(0, len(tokens), part):
            logits = self._step(tokens[first : first + part])
        return logits

    def _hold(self, arrays: Mapping[str, Array]) -> None:
        """Every step takes these, so they stay on the device."""
        for port in self._model.inputs:
            if port.name in arrays:
                self._encoded[port.name] = DeviceArray(_as_input(arrays[port.name], port))

    def _keep(self, count: int) -> None:
        del self._tokens[count:]
        self._model.rewind(count)

    def _step(self, tokens: Sequence[int]) -> Array:
        seen = len(self._tokens)
        positions = np.arange(seen, seen + len(tokens))
        mask = np.ones((1, seen + len(tokens)), np.int64)
        known = [tokens], mask, [positions], positions, [seen > 0]
        results = _run(self._model, dict(zip(_POSITIONAL, known, strict=True)) | self._encoded)
        self._tokens += tokens
        # What a decoder computes from the encoder, it gives only in its first step.
        if not seen:
            self._hold({name: results[name] for name in self._encoded.keys() & results.keys()})
        return np.asarray(results["logits"][0, -1], np.float32)
