"""The published files, how each is had, and the calls that are made of it."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx

from benchmarks.models import catalog, narrow
from benchmarks.published import classical, recurrent

Feed = dict[str, Any]

MINILM = "Xenova/all-MiniLM-L6-v2"
RESNET = "timm/resnet18.a1_in1k"
_KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
PIPER = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


@dataclasses.dataclass(frozen=True)
class Published:
    make: Callable[[Path], object]
    calls: Callable[[], dict[str, Feed]]
    # A last bit can move a quantised value by a step.
    compared_by: Literal["elements", "norm"] = "elements"
    # The model of the catalog that it is made from.
    source: str = ""
    # The file that it must be no slower than.
    original: str = ""
    # It is compared in parts, cut before and after these ops. See parts.py.
    cut_before: tuple[str, ...] = ()
    cut_after: tuple[str, ...] = ()


def _download(repository: str, file: str) -> Callable[[Path], None]:
    def make(path: Path) -> None:
        import huggingface_hub

        path.symlink_to(huggingface_hub.hf_hub_download(repository, file))

    return make


def _saved_at(level: str, original: Callable[[], Path]) -> Callable[[Path], None]:
    def make(path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
        options.optimized_model_filepath = str(path)
        options.log_severity_level = 3
        onnxruntime.InferenceSession(original(), options)

    return make


def _fused_transformer(path: Path) -> None:
    from onnxruntime.transformers import optimizer

    fused = optimizer.optimize_model(str(catalog.cached_path(MINILM)), "bert", 12, 384, opt_level=0)
    fused.save_model_to_file(str(path))


def _quantized_transformer(path: Path) -> None:
    from onnxruntime import quantization

    defaults = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantization.quantize_dynamic(cached("minilm-transformer"), path, extra_options=defaults)


def _speech() -> dict[str, Feed]:
    ids = np.random.default_rng(0).integers(14, 60, (1, 80))
    # With no noise, the voice is the same each time.
    scales = np.array([0, 1, 0], np.float32)
    return {"80 phonemes": {"input": ids, "input_lengths": np.array([80]), "scales": scales}}


def _styled_speech() -> dict[str, Feed]:
    random = np.random.default_rng(0)
    feed = {
        "input_ids": np.pad(random.integers(43, 68, (1, 24)), [(0, 0), (1, 1)]),
        "style": random.standard_normal((1, 256), np.float32) / 10,
        "speed": np.ones(1, np.float32),
    }
    return {"24 phonemes": feed}


def _sentence() -> dict[str, Feed]:
    feed = catalog.find(MINILM).make_inputs({"batch": 1, "tokens": 128})
    feed["attention_mask"][:, 120:] = 0
    return {"128 tokens": feed}


def _image() -> dict[str, Feed]:
    return {"one image": catalog.find(RESNET).make_inputs({})}


def _decoder_steps() -> dict[str, Feed]:
    """The first step has no past, so one name stands for 1,500 frames and for 0."""
    random = np.random.default_rng(0)

    def step(tokens: int, past: int) -> Feed:
        lengths = {"decoder": past, "encoder": past and 1500}
        return {
            "input_ids": random.integers(0, 50000, (1, tokens)),
            "encoder_hidden_states": random.standard_normal((1, 1500, 384), np.float32),
            "use_cache_branch": np.array([past > 0]),
        } | {
            f"past_key_values.{layer}.{side}.{half}": random.standard_normal(
                (1, 6, length, 64), np.float32
            )
            for layer in range(4)
            for side, length in lengths.items()
            for half in ("key", "value")
        }

    return {"first token": step(4, 0), "later token": step(1, 20)}


def _rows() -> dict[str, Feed]:
    return {
        "1,000 rows": {"X": classical.unseen_rows(1000)},
        "1 row": {"X": classical.unseen_rows(1)},
    }


def _trained(train: Callable[[], onnx.ModelProto]) -> Published:
    return Published(lambda path: onnx.save(train(), path), _rows)


def _optimized(name: str, level: str, original: str) -> dict[str, Published]:
    make = _saved_at(level, lambda: cached(original))
    return {name: dataclasses.replace(FILES[original], make=make, original=original)}


def _from_catalog(name: str) -> Callable[[Path], None]:
    return lambda path: path.symlink_to(catalog.cached_path(name))


def _kokoro(file: str, compared_by: Literal["elements", "norm"]) -> Published:
    """It takes sines of huge angles, and the phase of a spectrum's rounding noise."""
    quantizers = "DynamicQuantizeLinear", "DynamicQuantizeMatMul", "DynamicQuantizeLSTM"
    return Published(
        _download(_KOKORO, f"onnx/{file}.onnx"),
        _styled_speech,
        compared_by,
        cut_before=("Sin", "Round", *quantizers),
        cut_after=("STFT",),
    )


FILES = {
    # Whole, it differs by about the tolerance even between ONNX Runtime's own optimisation levels.
    "piper": Published(_download(*PIPER), _speech, cut_before=("ConvTranspose",)),
    "kokoro": _kokoro("model", "elements"),
    "kokoro-int8": _kokoro("model_quantized", "norm"),
    "minilm": Published(_from_catalog(MINILM), _sentence, source=MINILM),
    "minilm-transformer": Published(
        _fused_transformer, _sentence, source=MINILM, original="minilm"
    ),
    "minilm-transformer-int8": Published(_quantized_transformer, _sentence, "norm", MINILM),
    "minilm-int8": Published(_download(MINILM, "onnx/model_quantized.onnx"), _sentence, "norm"),
    "resnet-18": Published(_from_catalog(RESNET), _image, source=RESNET),
    "resnet-18-qoperator": Published(
        functools.partial(narrow.quantize_statically, RESNET, form="QOperator"),
        _image,
        "norm",
        RESNET,
    ),
    "whisper-decoder": Published(
        _download("Xenova/whisper-tiny", "onnx/decoder_model_merged.onnx"), _decoder_steps
    ),
    "random-forest": _trained(classical.random_forest),
    "logistic-pipeline": _trained(classical.logistic_pipeline),
    "xgboost": _trained(classical.xgboost),
    "lightgbm": _trained(classical.lightgbm),
}
FILES |= {
    f"lstm-{hidden}": Published(
        functools.partial(recurrent.write, hidden), functools.partial(recurrent.calls, hidden)
    )
    for hidden in (64, 128, 256, 512)
}
FILES |= _optimized("minilm-basic", "ORT_ENABLE_BASIC", "minilm")
FILES |= _optimized("minilm-extended", "ORT_ENABLE_EXTENDED", "minilm")
FILES |= _optimized("minilm-all", "ORT_ENABLE_ALL", "minilm")
FILES |= _optimized("minilm-int8-all", "ORT_ENABLE_ALL", "minilm-int8")
FILES |= _optimized("resnet-18-all", "ORT_ENABLE_ALL", "resnet-18")
FILES |= _optimized("resnet-18-qoperator-all", "ORT_ENABLE_ALL", "resnet-18-qoperator")

QUICK = ["piper", "minilm-transformer", "random-forest", "logistic-pipeline", "xgboost", "lightgbm"]


def cached(name: str) -> Path:
    """The file, which is made if it is missing."""
    return catalog.made_once(f"published-{name}", FILES[name].make)
