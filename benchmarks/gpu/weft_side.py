"""Checks one workload on an OpenCL device, and with `--time` times it. It prints JSON."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import weft
from benchmarks.gpu import timing
from benchmarks.gpu.workloads import WORKLOADS, Array, Ops, Tensor
from weft import ir


class WeftOps(Ops):
    def __init__(self) -> None:
        super().__init__()
        self.arrays: list[Array] = []
        self._params: list[ir.Var] = []
        self._symbols: dict[str, ir.Var] = {}
        self._builder = ir.BlockBuilder()

    def _input(self, array: Array, symbols: Sequence[str]) -> Tensor:
        dims: list[Any] = list(array.shape[: array.ndim - len(symbols)])
        for name in symbols:
            dims.append(self._symbols.setdefault(name, ir.Var(name, ir.ScalarType("index"))))
        self.arrays.append(array)
        self._params.append(ir.Var(f"x{len(self._params)}", ir.TensorType("f32", dims)))
        return self._params[-1]

    def _weight(self, array: Array) -> Tensor:
        return ir.Constant(array)

    def __call__(self, op: str, *operands: Any, **attributes: Any) -> Tensor:
        if op == "silu":
            return operands[0] * self("sigmoid", *operands)
        given = [ir.Shape(list(each)) if isinstance(each, tuple) else each for each in operands]
        return self._builder.emit(ir.call(op, *given, **attributes))

    def finish(self, result: Tensor) -> ir.Module:
        return ir.Module({"main": self._builder.finish(self._params, result)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=WORKLOADS)
    parser.add_argument("references", type=Path, help="the folder of the CPU target's results")
    parser.add_argument("--device", required=True)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--time", action="store_true")
    options = parser.parse_args()

    ops = WeftOps()
    module = ops.finish(WORKLOADS[options.name].build(ops, options.small))
    reference = options.references / f"{options.name}.npy"
    if not reference.exists():
        draft = reference.with_suffix(".draft.npy")
        np.save(draft, weft.compile(module, threads=2, cache=False).run(ops.arrays)[0])
        draft.rename(reference)
    model = weft.compile(module, target="opencl", device=options.device)
    inputs = [weft.DeviceArray(array) for array in ops.arrays]

    def call() -> Any:
        return model.run(inputs, on_device=True)[0]

    timing.check(np.asarray(call()), reference)
    figures = {"ms": timing.median_ms(call)} if options.time else {}
    # Later calls reuse arguments and buffers. Zeros first leave another result in those.
    model.run([np.zeros_like(array) for array in ops.arrays], on_device=True)
    timing.check(np.asarray(call()), reference)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
