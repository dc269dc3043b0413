"""Checks real models under the GPU schedules, on the default OpenCL device.

Each must agree with the CPU target, and run no kernel with over 1% of its work on one work-item.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

import weft
from benchmarks.language import files
from benchmarks.models import catalog, compare, narrow, workloads
from benchmarks.models.peer import Arrays
from benchmarks.results import BenchmarkError

_DEFAULTS = ["microsoft/resnet-50", "minilm-int8", "smollm2-int4"]
_NAMES = [*catalog.NAMES, *narrow.WORKLOADS, *files.RECIPES]
_MOST_LONE_SHARE = 0.01
_PROMPT = "The loom holds the warp threads under tension, while the weft"
_TOKENS = 20
_BYTE_ACTIVATIONS = 4  # As an `accuracy_level`.


def _run(path: Path, calls: list[Arrays], **options: Any) -> Iterator[Arrays]:
    model = weft.compile(path, **options)
    for inputs in calls:
        yield dict(zip((port.name for port in model.outputs), model.run(inputs), strict=True))


def compare_model(name: str, device: str) -> tuple[Path, list[Arrays]]:
    """Gives the file, and the inputs of the calls whose work is to be counted."""
    is_narrow = name in narrow.WORKLOADS
    real, sizes = workloads.TIMED[name] if is_narrow else (name, {})
    model, original = catalog.find(real), catalog.cached_path(real)
    path = narrow.cached(name, real) if is_narrow else original
    calls = [model.make_inputs(each) for each in ([sizes] if is_narrow else model.sizes)]
    on_device = _run(path, calls, target="opencl", device=device)
    for actual, expected in zip(on_device, _run(path, calls), strict=True):
        if is_narrow:
            compare.check_narrow_outputs("OpenCL", actual, expected, next(_run(original, calls)))
        else:
            compare.check_outputs("OpenCL", actual, expected)
    return path, calls[:1]


def _decoder_inputs(folder: Path, tokens: list[int], past: int) -> Arrays:
    decoder = json.loads((folder / "genai_config.json").read_text())["model"]["decoder"]
    cache = 1, decoder["num_key_value_heads"], past, decoder["head_size"]
    known = {"input_ids": [tokens], "attention_mask": np.ones((1, past + len(tokens)))}
    return {
        port.name: np.asarray(
            known.get(port.name, np.zeros(cache)),
            onnx.helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type),
        )
        for port in onnx.load(folder / "model.onnx", load_external_data=False).graph.input
    }


def _write_with_float_activations(folder: Path, copy: Path) -> bool:
    """Copies a decoder, and tells whether the original quantises its activations."""
    shutil.copytree(folder, copy)
    model = onnx.load(folder / "model.onnx", load_external_data=False)
    levels = [x for node in model.graph.node for x in node.attribute if x.name == "accuracy_level"]
    quantises = any(level.i == _BYTE_ACTIVATIONS for level in levels)
    for level in levels:
        level.i = 0
    onnx.save(model, copy / "model.onnx")
    return quantises


def _logits(folder: Path, steps: list[list[int]], **options: Any) -> Arrays:
    """The last logits of each step, when the decoder is fed those tokens."""
    model = weft.compile(folder / "model.onnx", **options)
    cache: Arrays = {}
    rows, past = [], 0
    for tokens in steps:
        results = model.run(_decoder_inputs(folder, tokens, past) | cache)
        named = dict(zip((port.name for port in model.outputs), results, strict=True))
        rows.append(named.pop("logits")[0, -1])
        cache = {name.replace("present", "past_key_values"): x for name, x in named.items()}
        past += len(tokens)
    return {"logits": np.array(rows)}


def compare_decoder(name: str, device: str) -> tuple[Path, list[Arrays]]:
    """The work that is counted is that of the prompt, and of the last token."""
    folder = files.genai_folder(name)
    on_device: dict[str, Any] = {"target": "opencl", "device": device}
    with tempfile.TemporaryDirectory() as scratch:
        # A last bit can round an activation to another byte, and that can turn a near tie.
        smooth = Path(scratch, "decoder")
        quantises = _write_with_float_activations(folder, smooth)
        generator = weft.Generator(smooth)
        prompt = generator.encode(_PROMPT)
        expected = list(generator.generate(prompt, _TOKENS, stop=()))
        actual = list(weft.Generator(smooth, **on_device).generate(prompt, _TOKENS, stop=()))
        if actual != expected:
            raise BenchmarkError(f"OpenCL gave the tokens {actual}, and the CPU target {expected}")
        steps = [prompt, *([token] for token in expected[:-1])]
        if quantises:
            sides = _logits(folder, steps, **on_device), _logits(folder, steps)
            exact = _logits(smooth, steps)
            compare.check_narrow_outputs("OpenCL", *sides, exact)
    counted = (prompt, 0), (steps[-1], len(prompt) + _TOKENS - 2)
    return folder / "model.onnx", [_decoder_inputs(folder, *step) for step in counted]


def check_work(path: Path, inputs: Arrays, device: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "inputs.npz")
        np.savez(archive, allow_pickle=False, **inputs)
        flags = ["--warps", "--json", "--sample-groups", "1", "--device", device]
        command = [sys.executable, "-m", "weft", "bench", str(path), "--input", str(archive)]
        done = subprocess.run([*command, *flags], capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchmarkError(f"its work could not be counted: {done.stderr.strip()}")
    counts = json.loads(done.stdout)["warps"]
    lone = []
    for kernel in counts["kernels"]:
        share = kernel["work"] / counts["work"]
        # A kernel that is mostly on one work-item counts in full.
        if share * (1 if kernel["lone"] > 0.5 else kernel["lone"]) > _MOST_LONE_SHARE:
            lone.append(
                f"{kernel['kernel']} has {share:.1%} of the work, "
                f"and does {kernel['lone']:.0%} of that on one work-item"
            )
    if lone:
        raise BenchmarkError("; ".join(lone))
    return f"{counts['lone']:.2%}"


def passes(name: str, device: str) -> bool:
    verdict = []
    try:
        path, calls = (compare_decoder if name in files.RECIPES else compare_model)(name, device)
        verdict.append("agrees with the CPU target")
        shares = " and ".join(check_work(path, inputs, device) for inputs in calls)
    except (BenchmarkError, weft.Error) as error:
        print(f"{name}: {', but '.join([*verdict, str(error)])}", flush=True)
        return False
    print(f"{name}: {verdict[0]}, with {shares} of the work on one work-item", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev models", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(_DEFAULTS)}")
    parser.add_argument("--target", choices=["opencl"])
    parser.add_argument("--device", default="generic-nvidia", help="the GPU to schedule for")
    parser.add_argument("--list-missing", action="store_true", help="print what to export")
    options = parser.parse_args()
    names = options.names or _DEFAULTS
    if unknown := [name for name in names if name not in _NAMES]:
        parser.error(f"unknown model {', '.join(unknown)}; choose from {', '.join(_NAMES)}")
    if options.list_missing:
        real = [workloads.TIMED[name][0] if name in narrow.WORKLOADS else name for name in names]
        for name in catalog.to_export(real):
            print("export", catalog.__name__, name)
        for name in files.RECIPES.keys() & names:
            if not files.genai_folder(name).exists():
                print("language", files.__name__, name)
        return
    verdicts = [passes(name, options.device) for name in names]
    print(f"{sum(verdicts)} passed, {verdicts.count(False)} failed")
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
