"""TVM on the programs of benchmarks/micro/ir_benchmark.cc, with Google Benchmark's flags and JSON.

An iteration is one call of a C++ routine on the whole program, so Python's cost vanishes. Importing
TVM takes seconds, so listing the cases does not.
"""

import argparse
import functools
import json
import re
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# TVM recurses once a level, and a chain is up to a million deep. Only touched pages cost memory.
STACK_BYTES = 4 << 30


def build(shape: str, size: int) -> Any:
    """The function `f(x, y)` of `BuildProgram` in benchmarks/micro/ir_programs.cc."""
    from tvm import tirx

    operators = (tirx.Add, tirx.Mul)

    def tree(size: int, level: int, leaf: Any, other: Any) -> Any:
        if size == 0:
            return leaf
        lhs = tree(size // 2, level + 1, leaf, other)
        return operators[level % 2](lhs, tree((size - 1) // 2, level + 1, other, leaf))

    x, y = tirx.Var("x", "int32"), tirx.Var("y", "int32")
    if shape == "lets":
        last, body = x, []
        for level in range(size):
            value, last = operators[level % 2](last, y), tirx.Var("v", "int32")
            body.append(tirx.Bind(last, value))
        return tirx.PrimFunc([x, y], tirx.SeqStmt([*body, tirx.Return(last)]))
    if shape == "tree":
        value = tree(size, 0, x, y)
    else:
        value = x
        for level in range(size):
            value = operators[level % 2](value, y)
    return tirx.PrimFunc([x, y], tirx.Return(value))


# A large program takes longer to build than to time.
latest_program = functools.lru_cache(maxsize=1)(build)


def substitute(shape: str, size: int) -> Callable[[], Any]:
    import tvm_ffi
    from tvm import tirx

    function = latest_program(shape, size)
    fresh = tirx.Var("x", "int32")

    # Called for the root alone. `PrimFunc.specialize` does the same job four times more slowly.
    def remap(root: Any, mutator: Any) -> Any:
        mutator.var_remap_set(function.params[0], fresh)
        return mutator.default_mutate(root)

    def run() -> Any:
        body = tvm_ffi.structural_mutate(function.body, (type(function.body), remap))
        assert not body.same_as(function.body)
        return body

    return run


def equal(shape: str, size: int) -> Callable[[], Any]:
    import tvm_ffi

    first, second = latest_program(shape, size), build(shape, size)

    def run() -> None:
        same = tvm_ffi.structural_equal(first, second)
        assert same

    return run


def structural_hash(shape: str, size: int) -> Callable[[], Any]:
    import tvm_ffi

    return functools.partial(tvm_ffi.structural_hash, latest_program(shape, size))


def build_layers(size: int, has_norms: bool) -> Any:
    """The Relax module of `BuildLayers` in benchmarks/micro/graph_programs.cc."""
    from tvm import relax

    def tensor(name: str, *dims: int) -> Any:
        return relax.Var(name, relax.TensorType(dims, "float32"))

    x, w = tensor("x", 128, 64), tensor("w", 64, 64)
    scale, bias = tensor("scale", 64), tensor("bias", 64)
    layer: list[Callable[[Any], Any]] = [
        lambda value: relax.op.matmul(value, w),
        lambda value: relax.op.add(value, bias),
        relax.op.nn.relu,
        lambda value: (
            relax.op.nn.layer_norm(value, scale, bias, axes=[-1])
            if has_norms
            else relax.op.multiply(value, scale)
        ),
    ]
    builder = relax.BlockBuilder()
    with builder.function("f", [x, w, scale, bias]):
        with builder.dataflow():
            value = x
            for i in range(size):
                emit = builder.emit if i + 1 < size else builder.emit_output
                value = emit(layer[i % len(layer)](value), f"v{i}")
        builder.emit_func_output(value)
    return builder.get()


def decompose_norms(_shape: str, size: int, has_norms: bool) -> Callable[[], Any]:
    from tvm import relax

    module = build_layers(size, has_norms)
    # TVM's package has no headers for writing a pass in C++, so this is one of its own: an
    # `ExprMutator` whose hook for calls takes `layer_norm` apart, in eight calls.
    mutator = relax.transform.DecomposeOpsForTraining().passes[0]
    assert mutator.info.name == "MutateOpsForTraining"
    bindings = mutator(module)["f"].body.blocks[0].bindings
    assert len(bindings) == size + (size // 4 * 7 if has_norms else 0)
    return functools.partial(mutator, module)


TREE_PATHS = {"substitute": substitute, "equal": equal, "hash": structural_hash}
GRAPH_PATHS = {
    "graph_idle": functools.partial(decompose_norms, has_norms=False),
    "graph_rewrite": functools.partial(decompose_norms, has_norms=True),
}
PATHS: dict[str, Callable[[str, int], Callable[[], Any]]] = {**TREE_PATHS, **GRAPH_PATHS}
CASES = [
    f"{path}/{shape}/{size}"
    for size in (10_000, 100_000, 500_000, 1_000_000)
    for shape in ("chain", "tree", "lets")
    for path in TREE_PATHS
] + [f"{path}/layers/{size}" for size in (10_000, 100_000) for path in GRAPH_PATHS]


def measure(name: str, seconds: float) -> dict[str, Any]:
    path, shape, size = name.split("/")
    run = PATHS[path](shape, int(size))
    run()  # Maps the pages of the stack and the heap.
    times: list[float] = []
    while not times or sum(times) < seconds:
        start = time.thread_time()
        result = run()
        times.append(time.thread_time() - start)
        del result  # Freeing it is not timed.
    mean_ms = 1000 * sum(times) / len(times)
    return {"name": name, "cpu_time": mean_ms, "time_unit": "ms", "nodes": int(size)}


def report(names: list[str], seconds: float) -> dict[str, Any]:
    import tvm

    cases = [measure(name, seconds) for name in names]
    latest_program.cache_clear()  # Freeing a chain recurses too, so it needs this thread's stack.
    return {"context": {"version": tvm.__version__}, "benchmarks": cases}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchmark_filter", default="", metavar="REGEX")
    parser.add_argument("--benchmark_min_time", type=float, default=0.5, metavar="SECONDS")
    parser.add_argument("--benchmark_format", choices=["json"])
    parser.add_argument("--benchmark_list_tests", action="store_true")
    options = parser.parse_args()
    names = [name for name in CASES if re.search(options.benchmark_filter, name)]
    if options.benchmark_list_tests:
        sys.stdout.writelines(f"{name}\n" for name in names)
        return
    threading.stack_size(STACK_BYTES)
    with ThreadPoolExecutor(max_workers=1) as thread:
        print(json.dumps(thread.submit(report, names, options.benchmark_min_time).result()))


if __name__ == "__main__":
    main()
