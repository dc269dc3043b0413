"""What is timed on a GPU. Each workload is written once, and built for Weft and for PyTorch."""

import abc
import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.float32]
Tensor = Any  # A side's own. It has `+` and `*`.


class Ops(abc.ABC):
    """Every side draws the same numbers, since they all ask for them in the same order."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def _draw(self, shape: Sequence[int], scale: float) -> Array:
        return (self._random.random(shape, np.float32) * 2 - 1) * np.float32(scale)

    def input(self, *shape: int, symbols: Sequence[str] = ()) -> Tensor:
        """`symbols` name the last dimensions, which Weft then learns only in a call."""
        return self._input(self._draw(shape, 1), symbols)

    def weight(self, *shape: int, terms: int = 1) -> Tensor:
        """It keeps the size of the values in a sum of so many terms."""
        return self._weight(self._draw(shape, math.sqrt(3 / terms)))

    @abc.abstractmethod
    def _input(self, array: Array, symbols: Sequence[str]) -> Tensor: ...

    @abc.abstractmethod
    def _weight(self, array: Array) -> Tensor: ...

    @abc.abstractmethod
    def __call__(self, op: str, *operands: Any, **attributes: Any) -> Tensor:
        """Applies the op that Weft knows by that name."""


def product(ops: Ops, m: int, k: int, n: int, *, symbolic: bool = False) -> Tensor:
    a = ops.input(m, k, symbols=("m", "k") if symbolic else ())
    return ops("matmul", a, ops.input(k, n, symbols=("k", "n") if symbolic else ()))


def transposed_product(ops: Ops, m: int, k: int, n: int) -> Tensor:
    return ops("matmul", ops.input(m, k), ops("transpose", ops.input(n, k), order=[1, 0]))


def _linear(ops: Ops, x: Tensor, k: int, n: int) -> Tensor:
    return ops("matmul", x, ops.weight(k, n, terms=k))


def layer(ops: Ops, m: int, k: int, n: int) -> Tensor:
    return _linear(ops, ops.input(m, k), k, n)


def _conv(
    ops: Ops, x: Tensor, channels: int, outputs: int, window: int, stride: int = 1, groups: int = 1
) -> Tensor:
    read = channels // groups
    weights = ops.weight(outputs, read, window, window, terms=read * window**2)
    return ops("conv", x, weights, strides=[stride] * 2, pads=[window // 2] * 4, groups=groups)


def conv(
    ops: Ops, batch: int, channels: int, side: int, *, symbolic: bool = False, **options: int
) -> Tensor:
    x = ops.input(batch, channels, side, side, symbols=("h", "w") if symbolic else ())
    return _conv(ops, x, channels, channels, **options)


def depthwise(ops: Ops, batch: int, channels: int, side: int) -> Tensor:
    x = ops.input(batch, channels, side, side)
    return _conv(ops, x, channels, channels, window=3, groups=channels)


def attention(ops: Ops, heads: int, queries: int, keys: int, *, causal: bool = False) -> Tensor:
    q, k, v = (ops.input(1, heads, tokens, 64) for tokens in (queries, keys, keys))
    return ops("attention", q, k, v, causal=causal)


def softmax(ops: Ops, rows: int, width: int) -> Tensor:
    return ops("softmax", ops.input(rows, width))


def _layer_norm(ops: Ops, x: Tensor, width: int) -> Tensor:
    return ops("layer_norm", x, ops.weight(width), ops.weight(width))


def layer_norm(ops: Ops, rows: int, width: int) -> Tensor:
    return _layer_norm(ops, ops.input(rows, width), width)


def rms_norm(ops: Ops, rows: int, width: int) -> Tensor:
    return ops("rms_norm", ops.input(rows, width), ops.weight(width))


def resnet(ops: Ops, batch: int, side: int, width: int, *blocks: int) -> Tensor:
    """The bottleneck kind, with its batch norms folded into biases."""

    def biased(x: Tensor, channels: int, outputs: int, window: int, stride: int = 1) -> Tensor:
        return _conv(ops, x, channels, outputs, window, stride) + ops.weight(outputs, 1, 1)

    x = ops("relu", biased(ops.input(batch, 3, side, side), 3, width, 7, stride=2))
    x = ops("max_pool", x, kernel=[3, 3], strides=[2, 2], pads=[1] * 4)
    channels = width
    for stage, count in enumerate(blocks):
        inner = width << stage
        for block in range(count):
            stride = 2 if stage and not block else 1
            y = ops("relu", biased(x, channels, inner, 1))
            y = biased(ops("relu", biased(y, inner, inner, 3, stride)), inner, 4 * inner, 1)
            x = ops("relu", y + (x if block else biased(x, channels, 4 * inner, 1, stride)))
            channels = 4 * inner
    return _linear(ops, ops("reduce_mean", x, axes=[2, 3]), channels, 1000)


def _self_attention(ops: Ops, x: Tensor, shape: Sequence[int], heads: int, causal: bool) -> Tensor:
    batch, tokens, width = shape

    def by_head() -> Tensor:
        split = ops(
            "reshape", _linear(ops, x, width, width), (batch, tokens, heads, width // heads)
        )
        return ops("transpose", split, order=[0, 2, 1, 3])

    mixed = ops("attention", by_head(), by_head(), by_head(), causal=causal)
    joined = ops("reshape", ops("transpose", mixed, order=[0, 2, 1, 3]), tuple(shape))
    return _linear(ops, joined, width, width)


def encoder(ops: Ops, batch: int, tokens: int, width: int, heads: int, layers: int) -> Tensor:
    """Layers like BERT's."""
    shape = batch, tokens, width
    x = ops.input(*shape)
    for _ in range(layers):
        x = _layer_norm(ops, x + _self_attention(ops, x, shape, heads, causal=False), width)
        hidden = ops("gelu", _linear(ops, x, width, 4 * width) + ops.weight(4 * width))
        x = _layer_norm(ops, x + _linear(ops, hidden, 4 * width, width), width)
    return x


def decoder(ops: Ops, tokens: int, width: int, heads: int, layers: int) -> Tensor:
    """Layers like Llama's, with no cache and no rotation."""
    shape, inner = (1, tokens, width), width * 8 // 3
    x = ops.input(*shape)
    for _ in range(layers):
        y = ops("rms_norm", x, ops.weight(width))
        x = x + _self_attention(ops, y, shape, heads, causal=True)
        y = ops("rms_norm", x, ops.weight(width))
        hidden = ops("silu", _linear(ops, y, width, inner)) * _linear(ops, y, width, inner)
        x = x + _linear(ops, hidden, inner, width)
    return x


@dataclasses.dataclass(frozen=True)
class Workload:
    function: Callable[..., Tensor]
    full_sizes: tuple[int, ...]
    small_sizes: tuple[int, ...]  # For a device that is a CPU.
    options: dict[str, int] = dataclasses.field(default_factory=dict)

    def sizes(self, small: bool) -> tuple[int, ...]:
        return self.small_sizes if small else self.full_sizes

    def build(self, ops: Ops, small: bool) -> Tensor:
        return self.function(ops, *self.sizes(small), **self.options)

    def describe(self, small: bool) -> str:
        names = self.function.__code__.co_varnames[1 : self.function.__code__.co_argcount]
        sizes = self.sizes(small)
        named = [f"{name} {size}" for name, size in zip(names, sizes, strict=False)]
        return ", ".join(named + [str(size) for size in sizes[len(names) :]])

    def product_flops(self, small: bool) -> int | None:
        is_product = self.function in (product, transposed_product, layer)
        return 2 * math.prod(self.sizes(small)) if is_product else None


WORKLOADS = {
    "matmul": Workload(product, (4096, 4096, 4096), (256, 256, 256)),
    "matmul-small": Workload(product, (1024, 1024, 1024), (64, 64, 64)),
    "matmul-symbolic": Workload(product, (4096, 4096, 4096), (96, 96, 96), {"symbolic": True}),
    "matmul-odd": Workload(product, (2047, 2049, 2051), (67, 65, 63)),
    "matmul-transposed": Workload(transposed_product, (4096, 4096, 4096), (96, 96, 96)),
    "matmul-weights": Workload(layer, (512, 1024, 4096), (32, 64, 128)),
    "matmul-one-row": Workload(layer, (1, 4096, 11008), (1, 256, 320)),
    "conv-3x3": Workload(conv, (32, 128, 28), (1, 16, 14), {"window": 3}),
    "conv-symbolic": Workload(conv, (32, 128, 28), (1, 16, 14), {"window": 3, "symbolic": True}),
    "conv-1x1": Workload(conv, (32, 512, 28), (1, 32, 14), {"window": 1}),
    "conv-strided": Workload(conv, (32, 128, 56), (1, 16, 28), {"window": 3, "stride": 2}),
    "conv-depthwise": Workload(depthwise, (32, 192, 56), (1, 16, 28)),
    "attention": Workload(attention, (32, 2048, 2048), (2, 64, 64)),
    "attention-causal": Workload(attention, (32, 2048, 2048), (2, 64, 64), {"causal": True}),
    "attention-one-query": Workload(attention, (32, 1, 4096), (2, 1, 128)),
    "softmax": Workload(softmax, (16384, 1024), (32, 256)),
    "layer-norm": Workload(layer_norm, (16384, 1024), (32, 256)),
    "rms-norm": Workload(rms_norm, (4096, 4096), (32, 256)),
    "resnet": Workload(resnet, (8, 224, 64, 3, 4, 6, 3), (1, 32, 8, 1)),
    "encoder": Workload(encoder, (8, 128, 384, 12, 6), (1, 16, 64, 2, 1)),
    "decoder-prompt": Workload(decoder, (256, 576, 9, 30), (16, 96, 3, 1)),
    "decoder-token": Workload(decoder, (1, 576, 9, 30), (1, 96, 3, 1)),
}
