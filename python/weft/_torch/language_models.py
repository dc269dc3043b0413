"""Exports a language model of `transformers`, with its key-value cache as inputs and outputs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from weft._torch.export import export_network

# The dynamic axis of a batch of tokens, and of a cache.
_OF_TOKENS = {1: torch.export.Dim.DYNAMIC}
_OF_CACHE = {2: torch.export.Dim.DYNAMIC}


def _cache_of(halves: Sequence[Any]) -> Any:
    cache = transformers.DynamicCache()
    for layer, (keys, values) in enumerate(zip(halves[::2], halves[1::2], strict=True)):
        cache.update(keys, values, layer)
    return cache


def _halves_of(cache: Any) -> list[Any]:
    return [half for layer in cache.layers for half in (layer.keys, layer.values)]


def _names(prefix: str, halves: Sequence[Any], side: str = "") -> list[str]:
    return [f"{prefix}.{i // 2}{side}.{('key', 'value')[i % 2]}" for i in range(len(halves))]


class _Wrapper(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def save(
        self, path: Path, inputs: dict[str, Any], outputs: list[str], **arguments: Any
    ) -> None:
        """`inputs` has each name's dynamic shape, and `arguments` has the examples."""
        shapes = iter(inputs.values())
        dynamic = {
            name: [next(shapes) for _ in given] if isinstance(given, list) else next(shapes)
            for name, given in arguments.items()
        }
        export_network(
            self.eval(),
            tuple(arguments.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=dynamic,
        ).save(path, external_data=True)


class _Decoder(_Wrapper):
    def forward(self, tokens: Any, past: list[Any]) -> tuple[Any, ...]:
        cache = _cache_of(past)
        result = self.model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
        return result.logits, *_halves_of(cache)


class _Encoder(_Wrapper):
    """It also gives the keys and values that the decoder's cross-attention reads."""

    def forward(self, source: Any) -> tuple[Any, ...]:
        start = torch.zeros(1, 1, dtype=torch.int64)
        result = self.model(source, decoder_input_ids=start, use_cache=True)
        crossed = result.past_key_values.cross_attention_cache
        return result.encoder_last_hidden_state, *_halves_of(crossed)


class _CrossDecoder(_Wrapper):
    def forward(self, tokens: Any, hidden: Any, past: list[Any], crossed: list[Any]) -> Any:
        cache = transformers.EncoderDecoderCache(_cache_of(past), _cache_of(crossed))
        result = self.model(
            encoder_outputs=(hidden,),
            decoder_input_ids=tokens,
            past_key_values=cache,
            use_cache=True,
        )
        return result.logits[:, -1:], *_halves_of(cache.self_attention_cache)


def _tokens(count: int) -> Any:
    return torch.arange(count).unsqueeze(0)


def _export_decoder(model: Any, folder: Path) -> None:
    past = _halves_of(model(_tokens(5), use_cache=True).past_key_values)
    inputs = {"input_ids": _OF_TOKENS} | dict.fromkeys(_names("past_key_values", past), _OF_CACHE)
    outputs = ["logits", *_names("present", past)]
    _Decoder(model).save(folder / "model.onnx", inputs, outputs, tokens=_tokens(3), past=past)


def _export_pair(model: Any, folder: Path) -> None:
    source = _tokens(7)
    hidden, *crossed = _Encoder(model)(source)
    outputs = ["last_hidden_state", *_names("present", crossed, ".encoder")]
    inputs: dict[str, Any] = {"input_ids": _OF_TOKENS}
    _Encoder(model).save(folder / "encoder_model.onnx", inputs, outputs, source=source)

    cache = model(source, decoder_input_ids=_tokens(5), use_cache=True).past_key_values
    past = _halves_of(cache.self_attention_cache)
    names = _names("past_key_values", past, ".decoder")
    names += _names("past_key_values", crossed, ".encoder")
    inputs |= {"encoder_hidden_states": _OF_TOKENS} | dict.fromkeys(names, _OF_CACHE)
    outputs = ["logits", *_names("present", past, ".decoder")]
    examples = {"tokens": _tokens(3), "hidden": hidden, "past": past, "crossed": crossed}
    _CrossDecoder(model).save(folder / "model.onnx", inputs, outputs, **examples)


def export(checkpoint: Path, folder: Path) -> None:
    has_encoder = transformers.AutoConfig.from_pretrained(checkpoint).is_encoder_decoder
    kind = transformers.AutoModelForSeq2SeqLM if has_encoder else transformers.AutoModelForCausalLM
    model = kind.from_pretrained(checkpoint, dtype=torch.float32).eval()
    with torch.no_grad():
        (_export_pair if has_encoder else _export_decoder)(model, folder)
