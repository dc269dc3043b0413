"""Finds a language model's files and settings, in the layouts that its exporters write."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from weft._errors import Error, FormatError

_DECODERS = ("decoder_model_merged.onnx", "model.onnx")
_ENCODER = "encoder_model.onnx"
_CONTEXT_KEYS = ("max_position_embeddings", "n_positions", "max_target_positions")
# What is downloaded first. Weights follow once it is known which are needed.
_SETTINGS = ["*.json", "*.jinja"]


class Layout(NamedTuple):
    folder: Path
    """It holds the tokenizer."""
    decoder: Path
    encoder: Path | None
    context: int | None
    end_tokens: tuple[int, ...]
    start_token: int | None
    """What a decoder that follows an encoder begins with."""
    head_size: int | None
    """It is given where the model leaves it symbolic."""
    has_square_mask: bool = False
    """Its causal mask does not cover the past, so after a past it takes one token at a time."""


def read_settings(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    if not path.exists():
        return {}
    try:
        settings = json.loads(path.read_bytes())
    except ValueError as error:
        raise FormatError(f"{path} is no JSON: {error}") from None
    if not isinstance(settings, dict):
        raise FormatError(f"{path} must hold a JSON object")
    return settings


def _end_tokens(settings: dict[str, Any]) -> tuple[int, ...]:
    given = settings.get("eos_token_id")
    return (given,) if isinstance(given, int) else tuple(given or ())


def _of_genai(folder: Path, config: dict[str, Any]) -> Layout:
    model = config.get("model", {})
    decoder = model.get("decoder", {})
    return Layout(
        folder,
        folder / decoder.get("filename", "model.onnx"),
        encoder=None,
        context=model.get("context_length"),
        end_tokens=_end_tokens(model),
        start_token=None,
        head_size=decoder.get("head_size"),
        # The builder shares the buffers where it writes GroupQueryAttention, and else that mask.
        has_square_mask=config.get("search", {}).get("past_present_share_buffer") is False,
    )


def _decoder_in(folder: Path) -> Path | None:
    paths = (home / name for name in _DECODERS for home in (folder, folder / "onnx"))
    return next(filter(Path.exists, paths), None)


def _of_folder(folder: Path) -> Layout:
    if genai := read_settings(folder / "genai_config.json"):
        return _of_genai(folder, genai)
    if not (config := read_settings(folder / "config.json")):
        raise Error(
            f"{folder} has neither config.json nor genai_config.json; give a folder that ONNX "
            "Runtime GenAI's builder or Optimum wrote, or a checkpoint of Hugging Face"
        )
    decoder = _decoder_in(folder)
    if decoder is None:
        from weft._generation import checkpoint

        decoder = checkpoint.converted(folder) / "model.onnx"
    settings = config | read_settings(folder / "generation_config.json")
    return Layout(
        folder,
        decoder,
        encoder=decoder.with_name(_ENCODER) if config.get("is_encoder_decoder") else None,
        context=next(filter(None, map(config.get, _CONTEXT_KEYS)), None),
        end_tokens=_end_tokens(settings),
        start_token=settings.get("decoder_start_token_id"),
        head_size=None,
    )


def _downloaded(name: str) -> Path:
    from huggingface_hub import snapshot_download

    graphs = [f"{home}{file}*" for file in (*_DECODERS, _ENCODER) for home in ("", "onnx/")]
    try:
        folder = Path(snapshot_download(name, allow_patterns=_SETTINGS + graphs))
        if _decoder_in(folder) is None:
            snapshot_download(name, allow_patterns="*.safetensors")
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise Error(f"`{name}` is no folder, nor a model of Hugging Face: {reason}") from error
    return folder


def find_layout(source: str | os.PathLike[str]) -> Layout:
    path = Path(source)
    if path.is_dir():
        return _of_folder(path)
    if path.exists() or not isinstance(source, str) or source.startswith(("/", ".")):
        raise Error(f"{path} is no folder; give the one that holds the model and its settings")
    return _of_folder(_downloaded(source))
