"""Checks that real models give what ONNX Runtime gives, at several sizes from one compilation."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from benchmarks.models import catalog
from benchmarks.models.compare import LARGEST_TOLERANCE, OWN_TOLERANCE
from benchmarks.results import ROOT

# An untrained detector differs by more than the tolerance even between ONNX Runtime's own levels of
# optimisation. The decoder's outputs differ too much in scale for one `--atol`, and `./dev bench`
# checks each by its own.
_UNSUITED = ("mask-r-cnn+symbolic", "Xenova/whisper-tiny")


def write_case(name: str, folder: Path) -> float:
    """Makes `folder` an ONNX test case. Returns the least of the outputs' largest magnitudes."""
    model = catalog.find(name)
    (folder / "model.onnx").symlink_to(catalog.cached_path(name))
    session = onnxruntime.InferenceSession(catalog.cached_path(name))
    largest = []
    for number, sizes in enumerate(model.sizes):
        inputs = model.make_inputs(sizes)
        if "attention_mask" in inputs:
            inputs["attention_mask"][1:, sizes["tokens"] // 2 :] = 0
        outputs = session.run(None, inputs)
        largest += [float(np.abs(output).max()) for output in outputs if output.size]
        data = folder / f"test_data_set_{number}"
        data.mkdir()
        in_order = [inputs[port.name] for port in session.get_inputs()]
        for kind, arrays in (("input", in_order), ("output", outputs)):
            for i, array in enumerate(arrays):
                onnx.save_tensor(onnx.numpy_helper.from_array(array), data / f"{kind}_{i}.pb")
    return min(largest)


def agrees(name: str, weft: Path, target: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        atol = LARGEST_TOLERANCE * write_case(name, Path(folder))
        flags = ["--target", target, "--rtol", str(OWN_TOLERANCE), "--atol", str(atol)]
        result = subprocess.run([weft, "check", folder, *flags], stdout=subprocess.PIPE, text=True)
    passed = result.stdout.startswith("1 passed")
    print(f"{name}: {'agrees' if passed else result.stdout}", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev models", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    parser.add_argument("--target", default="cpu")
    parser.add_argument("--weft", type=Path, default=ROOT / "bazel-bin/weft")
    parser.add_argument("--list-missing-models", action="store_true", help="print what to export")
    options = parser.parse_args()
    names = options.names or [name for name in catalog.NAMES if name not in _UNSUITED]
    if unknown := [name for name in names if name not in catalog.NAMES]:
        parser.error(f"unknown model {', '.join(unknown)}; choose from {', '.join(catalog.NAMES)}")
    if options.list_missing_models:
        sys.stdout.writelines(f"{name}\n" for name in catalog.to_export(names))
        return
    verdicts = [agrees(name, options.weft, options.target) for name in names]
    print(f"{sum(verdicts)} passed, {verdicts.count(False)} failed")
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
