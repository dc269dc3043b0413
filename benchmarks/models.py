"""Gets models by name from Hugging Face, and exports them as ONNX into a cache.

    python -m benchmarks.models microsoft/resnet-50

Only exporting needs PyTorch, so it is imported then and no sooner.
"""

import argparse
import contextlib
import dataclasses
import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


@dataclasses.dataclass(frozen=True)
class Model:
    """How to get a model as a PyTorch module, and the signature to export it with."""

    load: Callable[[str], Any]
    inputs: Mapping[str, tuple[int, ...]]  # The shape of each float32 input, in order.
    outputs: tuple[str, ...]


def _load_timm(name: str) -> Any:
    import timm

    return timm.create_model(f"hf_hub:{name}", pretrained=True)


def _load_image_classifier(name: str) -> Any:
    import transformers

    return transformers.AutoModelForImageClassification.from_pretrained(name)


_IMAGE = {"pixel_values": (1, 3, 224, 224)}

MODELS = {
    "microsoft/resnet-50": Model(_load_image_classifier, _IMAGE, ("logits",)),
    "timm/resnet18.a1_in1k": Model(_load_timm, _IMAGE, ("logits",)),
}


def cached_path(name: str) -> Path:
    """Where the exported model is kept, whether or not it is there yet."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "weft" / "models" / f"{name.replace('/', '--')}.onnx"


def export(name: str) -> None:
    """Downloads a model and writes it to the cache as one file, weights included."""
    import torch

    model = MODELS[name]
    path = cached_path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    # An interrupted export must not leave a file that looks cached.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        staged = Path(folder) / path.name
        torch.onnx.export(
            model.load(name).eval(),
            tuple(torch.zeros(shape) for shape in model.inputs.values()),
            staged,
            input_names=list(model.inputs),
            output_names=list(model.outputs),
            external_data=False,
            verbose=False,
        )
        staged.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Exports models and prints their paths.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(MODELS)}")
    names = parser.parse_args().names or list(MODELS)
    if unknown := [name for name in names if name not in MODELS]:
        parser.error(f"unknown model {', '.join(unknown)}; choose from {', '.join(MODELS)}")
    for name in names:
        if not cached_path(name).exists():
            with contextlib.redirect_stdout(sys.stderr):
                export(name)
        print(cached_path(name))


if __name__ == "__main__":
    main()
