"""The programs that are timed, each with its seeded inputs on disk."""

import dataclasses
import itertools
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx

from benchmarks.models import catalog, kernels, narrow, single_ops

MATMULS = single_ops.PRODUCTS | {"opencl-matmul-1024": single_ops.product(1024, 1024, 1024)}
SMALL = MATMULS | single_ops.CONVOLUTIONS | single_ops.MEMORY_BOUND

# The product at 1024 cubed as three written loops: their order, and how it has its sizes.
LOOPS = {
    f"loops-{''.join(order)}-{sizes}": (order, sizes)
    for order in itertools.permutations("ijk")
    for sizes in ("fixed", "symbolic")
}

# Each real model, and the sizes at which it is timed.
_IMAGE = {"batch": 1, "height": 224, "width": 224}
_MAIN_SET: dict[str, tuple[str, catalog.Sizes]] = {
    "microsoft/resnet-50": ("microsoft/resnet-50+symbolic", _IMAGE),
    "resnet-50-batch-8": ("microsoft/resnet-50+symbolic", _IMAGE | {"batch": 8}),
    "timm/resnet18.a1_in1k": ("timm/resnet18.a1_in1k+symbolic", _IMAGE),
    "mobilenet-v3": ("mobilenet-v3+symbolic", _IMAGE),
    "u-net": ("u-net+symbolic", {"batch": 1, "height": 128, "width": 128}),
    "convnext": ("convnext_tiny+symbolic", _IMAGE),
    "rapidocr-detector": ("rapidocr-detector", {"height": 736, "width": 736}),
    "rapidocr-recognizer": ("rapidocr-recognizer", {"batch": 6, "width": 320}),
    "google/vit-base-patch16-224": ("google/vit-base-patch16-224+symbolic", _IMAGE),
    "openai/whisper-tiny": ("openai/whisper-tiny+symbolic", {"batch": 1}),
    "whisper-decoder-step": ("Xenova/whisper-tiny", {"past": 20}),
    "wav2vec2": ("facebook/wav2vec2-base-960h+symbolic", {"batch": 1, "samples": 48000}),
    "minilm-16": ("Xenova/all-MiniLM-L6-v2", {"batch": 1, "tokens": 16}),
    "minilm-128": ("Xenova/all-MiniLM-L6-v2", {"batch": 1, "tokens": 128}),
    "distilbert-128": ("distilbert/distilbert-base-uncased", {"batch": 1, "tokens": 128}),
    "distilgpt2-step": ("distilbert/distilgpt2", {"batch": 1, "tokens": 1, "past": 64}),
}
TIMED: dict[str, tuple[str, catalog.Sizes]] = _MAIN_SET | {
    name: (name, {}) for name in catalog.MORE_MODELS
}
# The quantisers start from the exports with fixed shapes, where there is one.
TIMED |= {
    name: (form.original, {}) if form.original in catalog.MODELS else TIMED[form.original]
    for name, form in narrow.WORKLOADS.items()
}
GROUPS = {
    "models": list(_MAIN_SET),
    "more-models": list(catalog.MORE_MODELS),
    "narrow": list(narrow.WORKLOADS),
    "matmuls": list(single_ops.PRODUCTS),
    "convs": list(single_ops.CONVOLUTIONS),
    "ops": list(single_ops.MEMORY_BOUND),
    "opencl": ["opencl-matmul-1024"],
    "kernels": list(kernels.SIZES),
    "loops": list(LOOPS),
}
NAMES = [name for group in GROUPS.values() for name in group]


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    model: Path
    inputs: dict[str, Path]  # A .npy file for each input.
    flops: int | None = None
    original: Path | None = None  # The model in f32, if this is a narrow form of it.

    @property
    def is_opencl(self) -> bool:
        return self.name in GROUPS["opencl"]

    @property
    def is_matmul(self) -> bool:
        return self.name in MATMULS or self.name in LOOPS


def model_of(name: str) -> str:
    return TIMED[name][0] if name in TIMED else ""


def prepare(name: str, folder: Path) -> Workload:
    """Writes what the workload needs into `folder`. A model must be in the cache already."""
    written = folder / f"{name}.weft"
    if name in kernels.SIZES:
        shutil.copy(kernels.source(name), written)
        kernels.compile_c("kernels.c", written.with_suffix(".so"))
        return Workload(name, written, _write_inputs(kernels.signature(name).shapes, folder))
    if name in LOOPS:
        written.write_text(_matmul_loops(*LOOPS[name]))
        square = (1024, 1024)
        return Workload(
            name, written, _write_inputs({"a": square, "b": square}, folder), 2 * 1024**3
        )
    if name in TIMED:
        real, sizes = TIMED[name]
        inputs = _save(catalog.find(real).make_inputs(sizes), folder)
        if name in narrow.WORKLOADS:
            original = catalog.cached_path(real)
            return Workload(name, narrow.cached(name, real), inputs, original=original)
        return Workload(name, catalog.cached_path(real), inputs)
    small, model = SMALL[name], folder / f"{name}.onnx"
    onnx.save(small.build(), model)
    return Workload(name, model, _write_inputs(small.inputs, folder), small.flops)


def _write_inputs(shapes: Mapping[str, tuple[int, ...]], folder: Path) -> dict[str, Path]:
    random = np.random.default_rng(0)
    arrays = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    return _save(arrays, folder)


def _save(arrays: Mapping[str, npt.NDArray[Any]], folder: Path) -> dict[str, Path]:
    paths = {name: folder / f"{name}.npy" for name in arrays}
    for name, array in arrays.items():
        np.save(paths[name], array)
    return paths


def _matmul_loops(order: tuple[str, ...], sizes: str) -> str:
    m, p, n = ("1024",) * 3 if sizes == "fixed" else ("m", "p", "n")
    ends = {"i": m, "j": n, "k": p}
    loops = " ".join(f"for {var} in 0..{ends[var]} {{" for var in order)
    operands, result = f"a: f32[{m}, {p}], b: f32[{p}, {n}]", f"f32[{m}, {n}]"
    return f"""
        func @main({operands}) -> {result} with(outputs = ("c",)) {{
          return @product(a, b, empty({result}))
        }}
        kernel @product({operands}, c: mut {result}) {{
          for i in 0..{m} {{ for j in 0..{n} {{ c[i, j] = 0 }} }}
          {loops} c[i, j] = c[i, j] + a[i, k] * b[k, j] }} }} }}
        }}
    """
