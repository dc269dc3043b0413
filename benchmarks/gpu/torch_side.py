"""Checks and times workloads in eager PyTorch, in plain f32. It prints a line of JSON for each.

On CUDA a product is one call of cuBLAS's SGEMM or SGEMV, and a convolution is cuDNN's fastest.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

from benchmarks.gpu import timing
from benchmarks.gpu.workloads import WORKLOADS, Array, Ops, Tensor

_EPSILON = 1e-5
_OPS: dict[str, Callable[..., Tensor]] = {
    "attention": lambda *qkv, causal: functional.scaled_dot_product_attention(
        *qkv, is_causal=causal
    ),
    "conv": lambda x, w, strides, pads, groups: functional.conv2d(
        x, w, None, strides, pads[:2], 1, groups
    ),
    "gelu": functional.gelu,
    "layer_norm": lambda x, w, b: functional.layer_norm(x, w.shape, w, b, _EPSILON),
    "matmul": torch.matmul,
    "max_pool": lambda x, kernel, strides, pads: functional.max_pool2d(
        x, kernel, strides, pads[:2]
    ),
    "reduce_mean": lambda x, axes: x.mean(axes),
    "relu": torch.relu,
    "reshape": torch.reshape,
    "rms_norm": lambda x, w: functional.rms_norm(x, w.shape, w, _EPSILON),
    "silu": functional.silu,
    "softmax": lambda x: x.softmax(-1),
    "transpose": lambda x, order: x.permute(order),
}


class _Pending:
    """A value that a step of the program computes, or that it starts with."""

    def __init__(self, ops: "TorchOps", value: Tensor = None) -> None:
        self._ops = ops
        self.position = len(ops.values)
        ops.values.append(value)

    def __add__(self, other: "_Pending") -> "_Pending":
        return self._ops.add_step(torch.add, (self, other), {})

    def __mul__(self, other: "_Pending") -> "_Pending":
        return self._ops.add_step(torch.mul, (self, other), {})


class TorchOps(Ops):
    """Records a workload, so that a timed call does nothing but PyTorch's ops."""

    def __init__(self, device: str) -> None:
        super().__init__()
        self._device = device
        self.values: list[Any] = []
        self._steps: list[tuple[int, Callable[..., Tensor], list[int], dict[str, Any]]] = []

    def _input(self, array: Array, symbols: Sequence[str]) -> Tensor:
        return self._weight(array)

    def _weight(self, array: Array) -> Tensor:
        return _Pending(self, torch.from_numpy(array).to(self._device))

    def __call__(self, op: str, *operands: Any, **attributes: Any) -> Tensor:
        return self.add_step(_OPS[op], operands, attributes)

    def add_step(
        self, function: Callable[..., Tensor], operands: Sequence[Any], attributes: dict[str, Any]
    ) -> _Pending:
        sources = [x if isinstance(x, _Pending) else _Pending(self, x) for x in operands]
        result = _Pending(self)
        self._steps.append((result.position, function, [x.position for x in sources], attributes))
        return result

    def run(self) -> Tensor:
        values = self.values.copy()
        for position, function, sources, attributes in self._steps:
            values[position] = function(*[values[source] for source in sources], **attributes)
        if self._device == "cuda":
            torch.cuda.synchronize()
        return values[-1]


def measure(name: str, references: Path, device: str, small: bool) -> float:
    ops = TorchOps(device)
    WORKLOADS[name].build(ops, small)
    timing.check(ops.run().cpu().numpy(), references / f"{name}.npy")
    return timing.median_ms(ops.run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("references", type=Path, help="the folder of the CPU target's results")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--small", action="store_true")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.exit(1, "PyTorch finds no CUDA device\n")
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    where = torch.cuda.get_device_name() if options.device == "cuda" else "the CPU"
    print(json.dumps({"peer": f"PyTorch {torch.__version__} on {where}"}), flush=True)
    for name in options.names:
        outcome: dict[str, object]
        try:
            with torch.inference_mode():
                outcome = {"ms": measure(name, options.references, options.device, options.small)}
        except (AttributeError, RuntimeError, ValueError) as error:  # An old PyTorch lacks ops.
            outcome = {"error": str(error).partition("\n")[0]}
        print(json.dumps({"name": name} | outcome), flush=True)


if __name__ == "__main__":
    main()
