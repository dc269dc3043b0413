"""Times what Python adds to a call of a model, and what a hook costs.

Run it as `./dev python -m benchmarks.micro.python_call`. The models do next to nothing, so the
whole time of a call is an upper bound on what the package adds.
"""

import statistics
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import weft
from weft import ir

STATEMENTS = 20_000


class OnlyDLPack:
    """Hides the buffer protocol, as a tensor of PyTorch does."""

    def __init__(self, array: Any) -> None:
        self.__dlpack__ = array.__dlpack__


class UnusedHook(ir.Mutator):
    def leave_for(self, loop: ir.For) -> ir.Stmt:
        return loop


class HookOnBinary(ir.Mutator):
    def leave_binary(self, binary: ir.Binary) -> ir.Expr:
        return binary


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    return statistics.median(timeit.repeat(call, number=repeats, repeat=15)) / repeats


def time_calls() -> None:
    one = weft.compile(ir.parse("func @main(x: f32[4]) -> f32[4] { return relu(x) }"))
    several = weft.compile(
        ir.parse("""func @main(a: f32[n], b: f32[n], c: f32[n]) -> (f32[n], f32[n]) {
                      return (add(a, b), mul(b, c))
                    }""")
    )
    x, out = np.ones(4, np.float32), np.empty(4, np.float32)
    foreign = OnlyDLPack(x)
    calls: dict[str, Callable[[], object]] = {
        "one input, one output": lambda: one(x),
        "the same, by name": lambda: one(x=x),
        "the same, through DLPack": lambda: one(foreign),
        "the same, into the caller's array": lambda: one.run([x], out=[out]),
        "three inputs, two outputs": lambda: several(x, x, x),
    }
    for name, call in calls.items():
        print(f"{name:40}{median_seconds(call, 20_000) * 1e6:8.2f} µs a call")


def time_hooks() -> None:
    n = ir.Var("n", ir.ScalarType("index"))
    body = ir.Seq([ir.Evaluate((n + i) * n) for i in range(1, STATEMENTS + 1)])
    unused = median_seconds(lambda: UnusedHook().mutate(body), 5) / len(ir.walk(body))
    hooked = median_seconds(lambda: HookOnBinary().mutate(body), 5) / (2 * STATEMENTS)
    print(f"{'a node that has no hook':40}{unused * 1e9:8.1f} ns")
    print(f"{'a hook that returns its node':40}{hooked * 1e9:8.1f} ns")


if __name__ == "__main__":
    time_calls()
    time_hooks()
