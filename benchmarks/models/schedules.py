"""Times schedules by hand: a product beside the automatic one, and a blur beside Halide's.

Run it as `./dev bench --schedules`. The sides take turns, and their results must agree.
"""

import argparse
import functools
import os
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import weft
from benchmarks import turns
from benchmarks.results import WEFT
from weft import ir

TURN_SECONDS = 0.1

PRODUCT = """
func @main(a: f32[n, l], b: f32[l, m]) -> f32[n, m] { return @product(a, b, empty(f32[n, m])) }

kernel @product(a: f32[n, l], b: f32[l, m], c: mut f32[n, m]) {
  for i in 0..n {
    for j in 0..m { c[i, j] = reduce(k in 0..l, init = 0.0) { a[i, k] * b[k, j] } }
  }
}
"""

BLUR = """
func @main(image: T[h, w]) -> T[h - 2, w - 2] { return @blur(image, empty(T[h - 2, w - 2])) }

kernel @blur(image: T[h, w], out: mut T[h - 2, w - 2]) {
  alloc rows: T[h, w - 2]
  for v in 0..h {
    for u in 0..w - 2 { rows[v, u] = (image[v, u] + image[v, u + 1] + image[v, u + 2]) THIRD }
  }
  for y in 0..h - 2 {
    for x in 0..w - 2 { out[y, x] = (rows[y, x] + rows[y + 1, x] + rows[y + 2, x]) THIRD }
  }
}
"""

Array = NDArray[Any]
# It fills the array that it is given.
Side = Callable[[Array], object]


def product_by_hand(module: ir.Module) -> ir.Module:
    s = weft.Schedule(module, "product")
    io, ii = s.split("i", 6)
    jo, ji = s.split("j", 16)
    block, tile = s.split(jo, 4)
    s.reorder(block, io, tile, "k", ii, ji)
    panel = s.stage("b", block)
    s.vectorize(f"{panel}_1")
    s.vectorize(ji, 8)
    s.unroll(ji)
    s.unroll(ii)
    s.parallel(block)
    return s.finish()


def blur_by_hand(module: ir.Module, lanes: int) -> ir.Module:
    s = weft.Schedule(module, "blur")
    yo, yi = s.split("y", 32)
    xo, xi = s.split("x", 256)
    s.reorder(yo, xo, yi, xi)
    s.compute_at("rows", xo)
    s.vectorize(xi, lanes)
    s.vectorize("u", lanes)
    s.parallel(yo)
    return s.finish()


def blur_in_halide(image: Array, lanes: int) -> Side:
    # It reads its number of threads from the environment.
    import halide as hl

    def third(total: Any) -> Any:
        return total * hl.f32(1 / 3) if image.dtype == np.float32 else total / 3

    source = hl.Buffer(image)
    given = hl.ImageParam(source.type(), 2)
    given.set(source)
    x, y, xi, yi = hl.vars("x y xi yi")
    rows, out = hl.Func("rows"), hl.Func("out")
    rows[x, y] = third(given[x, y] + given[x + 1, y] + given[x + 2, y])
    out[x, y] = third(rows[x, y] + rows[x, y + 1] + rows[x, y + 2])
    out.tile(x, y, xi, yi, 256, 32).vectorize(xi, lanes).parallel(y)
    rows.compute_at(out, x).vectorize(x, lanes)
    return functools.partial(out.compile_to_callable([given]), source)


def in_weft(module: ir.Module, inputs: list[Array], threads: int, **options: Any) -> Side:
    model = weft.compile(module, entry="main", threads=threads, **options)
    return lambda out: model.run(inputs, out=[out])


def compare(label: str, ours: Side, peer: Side, out: Array, threads: int) -> None:
    expected = np.empty_like(out)
    ours(out)
    peer(expected)
    np.testing.assert_allclose(out, expected, rtol=1e-4)
    sides = {
        name: functools.partial(turns.median_ms, functools.partial(side, out), TURN_SECONDS)
        for name, side in ((WEFT, ours), ("peer", peer))
    }
    times = turns.take_turns(sides, ["peer"], turns.MOST_ROUNDS, threads)
    medians = "".join(f"{statistics.median(each):10.3f}" for each in times.values())
    print(f"{label:44}{medians}  {turns.describe_ratio(times['peer'], times[WEFT])}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --schedules", description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    threads = parser.parse_args().threads
    os.environ["HL_NUM_THREADS"] = str(threads)
    random = np.random.default_rng(0)

    print(f"{'':44}{'hand, ms':>10}{'peer, ms':>10}  speed ratio")
    product = ir.parse(PRODUCT)
    for size in (1024, 1000, 384):
        inputs = [random.random((size, size), np.float32) for _ in range(2)]
        compare(
            f"product of {size}, beside the automatic one",
            in_weft(product_by_hand(product), inputs, threads),
            in_weft(product, inputs, threads),
            np.empty_like(inputs[0]),
            threads,
        )
    for name, dtype, third in (("f32", np.float32, "* (1.0 / 3.0)"), ("u16", np.uint16, "/ 3")):
        blur = ir.parse(BLUR.replace("THIRD", third).replace("T[", f"{name}["))
        lanes = 32 // np.dtype(dtype).itemsize
        for height, width in ((514, 514), (1080, 1920), (4802, 6402)):
            image = (random.random((height, width), np.float32) * 4096).astype(dtype)
            compare(
                f"{name} blur of {width} x {height}, beside Halide",
                in_weft(blur_by_hand(blur, lanes), [image], threads),
                blur_in_halide(image, lanes),
                np.empty((height - 2, width - 2), dtype),
                threads,
            )


if __name__ == "__main__":
    main()
