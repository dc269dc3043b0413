"""Writes ONNX's conformance cases as the folders that `weft check` reads.

The `onnx` package holds its node cases only as the code that generates them.
"""

import argparse
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.loader import DATA_DIR


def write_tensors(
    folder: Path, kind: str, values: Sequence[Any], ports: Iterable[onnx.ValueInfoProto]
) -> None:
    for number, (value, port) in enumerate(zip(values, ports, strict=True)):
        if port.type.HasField("sequence_type"):
            value = numpy_helper.from_list(value, port.name)
        elif port.type.HasField("optional_type"):
            value = numpy_helper.from_optional(value, port.name)
        elif not isinstance(value, onnx.TensorProto):
            value = numpy_helper.from_array(np.asarray(value), port.name)
        (folder / f"{kind}_{number}.pb").write_bytes(value.SerializeToString())


def write_node_cases(root: Path) -> None:
    # Many cases overflow or divide by zero on purpose.
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases()
    for case in cases:
        assert case.model is not None and case.data_sets is not None
        (root / case.name).mkdir(parents=True)
        (root / case.name / "model.onnx").write_bytes(case.model.SerializeToString())
        for number, (inputs, outputs) in enumerate(case.data_sets):
            folder = root / case.name / f"test_data_set_{number}"
            folder.mkdir()
            write_tensors(folder, "input", inputs, case.model.graph.input)
            write_tensors(folder, "output", outputs, case.model.graph.output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="is made, with a folder for each suite in it")
    folder: Path = parser.parse_args().folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    # The folder appears whole or not at all, so an interrupted run leaves no partial suite.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "cases"
        write_node_cases(draft / "node")
        shutil.copytree(Path(DATA_DIR) / "simple", draft / "simple")
        if not folder.exists():
            draft.rename(folder)


if __name__ == "__main__":
    main()
