"""Compares Weft's simplifier with TVM's on real subscripts. `./dev bench --simplify` runs it."""

import argparse
import json
import operator
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from benchmarks import results
from benchmarks.models import catalog
from benchmarks.results import ROOT, WEFT, BenchmarkError, Json

MODELS = ("microsoft/resnet-50", "timm/resnet18.a1_in1k")
PROGRAM = ROOT / "bazel-bin/benchmarks/micro/simplify_benchmark"

# A number, the name of a variable, or [operator, operands...].
Tree = int | str | list[Any]

# Each operator's meaning, and the class of TVM's node for it.
OPERATORS: dict[str, tuple[Callable[..., int], str]] = {
    "add": (operator.add, "Add"),
    "sub": (operator.sub, "Sub"),
    "mul": (operator.mul, "Mul"),
    "floordiv": (operator.floordiv, "FloorDiv"),
    "floormod": (operator.mod, "FloorMod"),
    "ceildiv": (lambda a, b: -(-a // b), "ceildiv"),
    "min": (min, "Min"),
    "max": (max, "Max"),
    "neg": (operator.neg, ""),
    "==": (operator.eq, "EQ"),
    "!=": (operator.ne, "NE"),
    "<": (operator.lt, "LT"),
    "<=": (operator.le, "LE"),
    ">": (operator.gt, "GT"),
    ">=": (operator.ge, "GE"),
}


def evaluate(tree: Tree, point: dict[str, int]) -> int:
    if not isinstance(tree, list):
        return point[tree] if isinstance(tree, str) else tree
    return OPERATORS[tree[0]][0](*(evaluate(operand, point) for operand in tree[1:]))


def check(entry: Json, dice: random.Random) -> None:
    """Compares Weft's result with its source, at the ends of the ranges and between them."""
    for _ in range(20):
        point: dict[str, int] = {}
        for bounds in entry["ranges"]:
            values = range(*(evaluate(bound, point) for bound in bounds))
            if not values:
                break
            point[f"v{len(point)}"] = dice.choice((values[0], values[-1], dice.choice(values)))
        else:
            if evaluate(entry["expr"], point) != evaluate(entry["result"], point):
                raise BenchmarkError(f"weft is wrong at {point}: {entry}")


def size(tree: Tree) -> int:
    return 1 + sum(map(size, tree[1:])) if isinstance(tree, list) else 1


def tvm_size(expr: Any) -> int:
    return 1 + sum(tvm_size(getattr(expr, side)) for side in "ab" if hasattr(expr, side))


def tvm_problem(entry: Json) -> tuple[Any, Any]:
    """An analyzer that knows the ranges, and the expression."""
    import tvm
    from tvm import tirx

    variables = {f"v{i}": tirx.Var(f"v{i}", "int64") for i in range(len(entry["ranges"]))}

    def convert(tree: Tree) -> Any:
        if not isinstance(tree, list):
            return variables[tree] if isinstance(tree, str) else tirx.IntImm("int64", tree)
        return getattr(tirx, OPERATORS[tree[0]][1])(*map(convert, tree[1:]))

    analyzer = tvm.sym.Analyzer()
    for variable, bounds in zip(variables.values(), entry["ranges"], strict=True):
        analyzer.bind(variable, tvm.ir.Range(*map(convert, bounds)))
    return analyzer, convert(entry["expr"])


def time_tvm(problems: list[tuple[Any, Any]]) -> float:
    """The time for all the problems, less that of as many calls from Python that do nothing."""
    from tvm import tirx

    def milliseconds(calls: list[tuple[Any, Any]]) -> float:
        start = time.perf_counter()
        for analyzer, expr in calls:
            analyzer.simplify(expr)
        return 1000 * (time.perf_counter() - start)

    zero = tirx.IntImm("int64", 0)
    return milliseconds(problems) - milliseconds([(analyzer, zero) for analyzer, _ in problems])


def run_weft() -> Json:
    paths = [catalog.cached_path(name) for name in MODELS]
    report: Json = json.loads(subprocess.check_output([PROGRAM, *paths]))
    return report


def compare(rounds: int, shows_losses: bool) -> Json:
    import tvm

    entries = run_weft()["entries"]
    dice = random.Random(1)
    for entry in entries:
        check(entry, dice)
    problems = [tvm_problem(entry) for entry in entries]
    theirs = [analyzer.simplify(expr) for analyzer, expr in problems]
    sizes = {WEFT: [size(entry["result"]) for entry in entries], "tvm": list(map(tvm_size, theirs))}
    for entry, result in zip(entries, theirs, strict=True):
        if shows_losses and size(entry["result"]) > tvm_size(result):
            print(entry, "but TVM gives", result)

    timers: dict[str, Callable[[], float]] = {
        WEFT: lambda: statistics.median(run_weft()["times_ms"]),
        "tvm": lambda: time_tvm(problems),
    }
    commands = {WEFT: PROGRAM.name, "tvm": f"Analyzer.simplify of TVM {tvm.__version__}"}
    reports: dict[str, list[Json]] = {name: [] for name in timers}
    for number in range(rounds):
        for name in results.in_turn(list(timers), number):
            taken = timers[name]()
            reports[name].append({"median_ms": taken, "min_ms": taken, "command": commands[name]})

    sides = {}
    for name, other in ((WEFT, "tvm"), ("tvm", WEFT)):
        no_larger = statistics.mean(map(operator.le, sizes[name], sizes[other]))
        counters = {"% no larger than the other's": 100 * no_larger, "nodes left": sum(sizes[name])}
        sides[name] = results.summarize(reports[name]) | {"counters": counters}
    return results.entry("simplify", 1, sides) | {"size": len(entries), "unit": "expression"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --simplify", description=__doc__)
    add = parser.add_argument
    add("--simplify", action="store_true", help=argparse.SUPPRESS)
    add("--rounds", type=results.positive, default=5, metavar="N", help="default: %(default)s")
    add("--out", type=results.output_file, metavar="FILE", help="write the results as JSON")
    add("--losses", action="store_true", help="print the expressions where TVM does better")
    add("--list-missing-models", action="store_true", help="print what is not exported yet")
    options = parser.parse_args()
    if options.list_missing_models:
        sys.stdout.writelines(
            f"{name}\n" for name in MODELS if not catalog.cached_path(name).exists()
        )
        return
    try:
        entry = compare(options.rounds, options.losses)
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    print(entry["size"], "expressions")
    for name, side in entry["sides"].items():
        counters = ", ".join(f"{n:.7g} {label}" for label, n in side["counters"].items())
        print(f"  {name:4} {side['median_ms']:8.1f} ms  spread {side['spread']:4.0%}  {counters}")
    print(f"  weft runs at {entry['speed_ratio']:.2f}x the speed of tvm")
    if options.out:
        command = ["./dev", "bench", "--simplify", "--rounds", str(options.rounds)]
        results.write(options.out, command, [entry])


if __name__ == "__main__":
    main()
