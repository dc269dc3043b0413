"""Small stacks, and a limit on the address space."""

import os
import subprocess
import sys

import pytest

# Calls each entry point on a thread with the stack that `sys.argv` gives.
ON_A_THREAD = """
import concurrent.futures, pickle, sys, tempfile, threading
import numpy as np
import weft
from weft import ir, passes
from weft.ir import patterns

DIGITS, SEVEN = "examples/digits/digits.onnx", np.load("examples/digits/seven.npy")
LOOPS = '''kernel @main(a: mut f32[n, n]) {
  for i in 1..n { for j in 1..n { a[i, j] = a[i - 1, j] + a[i, j - 1] } }
}'''
DEEP = "kernel @main(x: i32) -> i32 { return " + "(" * 3000 + "x" + " * x + 1)" * 3000 + " }"

@passes.register("copy")
def copy(module, context):
    return ir.rewrite(module, ir.Binary, lambda binary: binary.replace())

def use_everything(folder):
    try:
        weft.main(["compile", DIGITS, "-o", folder + "/m.so"])
    except SystemExit as end:
        assert end.code == 0
    for source in (DIGITS, DIGITS, folder + "/m.so", ir.load(DIGITS), open(DIGITS, "rb").read()):
        assert weft.compile(source)(SEVEN).argmax() == 7
    assert weft.compile(DIGITS, target="interp")(SEVEN).argmax() == 7
    assert pickle.loads(pickle.dumps(weft.compile(DIGITS)))(SEVEN).argmax() == 7
    for target in ("cpu", "opencl"):
        assert weft.compile(ir.parse(LOOPS), target=target)([[1, 1], [1, 1]])[1, 1] == 2
    deep = ir.parse(DEEP)
    assert weft.compile(passes.run(deep, "copy, simplify"))(1) == 3001
    assert ir.structural_equal(ir.parse(str(deep))["main"], ir.Mutator().mutate(deep)["main"])
    assert passes.validate(ir.parse(LOOPS), "copy, raise-loops, schedule").compared
    graph = ir.GraphMutator().mutate(ir.load(DIGITS))
    patterns.apply(graph, (patterns.call("relu", patterns.anything("x")), lambda found: None))
    try:
        ir.parse(DEEP[:-9])
    except weft.Error:
        print("done")

threading.stack_size(int(sys.argv[1]) << 10)
with tempfile.TemporaryDirectory() as folder, concurrent.futures.ThreadPoolExecutor() as pool:
    pool.submit(use_everything, folder).result()
"""
CLASSIFY = """
import numpy as np, weft
model = weft.compile("examples/digits/digits.onnx", threads=64, cache=False)
print(model(np.load("examples/digits/seven.npy")).argmax())
"""
FILL = """
import numpy as np, weft
model = weft.compile(weft.ir.parse('''
func @main(a: f32[n, 1], b: f32[n]) -> f32[n, n] { return a + b }'''))
call = lambda n: model(np.ones((n, 1), "f4"), np.ones(n, "f4"))
try:
    call(20_000)
except weft.Error as error:
    print(error)
print(call(2).sum())
"""


def python(script: str, *arguments: str, limit: int | str = "unlimited") -> str:
    command = ["sh", "-c", f'ulimit -v {limit}; exec "$@"', "sh", sys.executable, "-c", script]
    # NumPy's OpenBLAS reserves memory for each processor.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run([*command, *arguments], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


# The least that Python allows, and one just over what makes the IR change stacks.
@pytest.mark.parametrize("kib", ["32" if sys.version_info < (3, 14) else "52", "128"])
def test_everything_works_on_a_small_stack(kib: str) -> None:
    assert python(ON_A_THREAD, kib) == "done\n"


def test_a_small_model_works_in_a_small_address_space() -> None:
    assert python(CLASSIFY, limit=700_000) == "7\n"


def test_running_out_of_memory_names_the_limit_and_spares_the_model() -> None:
    message, total = python(FILL, limit=700_000).rsplit(maxsplit=1)
    assert "out of memory for a tensor of type f32[20000, 20000]" in message
    assert "limited to 683 MiB; raise `ulimit -v`" in message
    assert total == "8.0"
