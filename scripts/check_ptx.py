"""Compiles a model's OpenCL kernels to PTX, and prints what each would cost an NVIDIA GPU.

It fails if a kernel divides in 64 bits or spills registers. Registers and spills are those of
`ptxas`, where the CUDA toolkit is installed. The compiler is Clang with libclc, so a driver's own
may give other figures. Unknown options, such as --entry or --dim, go to `weft compile`.
"""

import argparse
import dataclasses
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LIBCLC = Path("/usr/lib/clc/nvptx64--nvidiacl.bc")
ARCHITECTURE = "sm_80"

# A division by a constant becomes the high half of a product.
DIVISION = re.compile(r"\b(?:div|rem|mul\.hi)\.[su]64\b")
ACCESS = re.compile(r"\b(?:ld|st)\.(?:global|shared)\S*")


@dataclasses.dataclass
class Kernel:
    name: str
    divisions: int
    accesses: int
    vector_accesses: int
    barriers: int
    # These are None without ptxas. The stack holds spills, and arrays that are not in registers.
    registers: int | None = None
    spilled_bytes: int | None = None
    stack_bytes: int | None = None


def run(command: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(done.stderr.rstrip())
    return done


def only_kernels(source: str, pattern: str) -> str:
    """The source without the kernels whose names do not match."""
    kernel = re.compile(r"^__kernel .*?^void (\w+)\(.*?^}\n", re.MULTILINE | re.DOTALL)
    return kernel.sub(lambda found: found[0] if re.search(pattern, found[1]) else "", source)


def to_ptx(source: str, ptxas: str | None) -> str:
    if not LIBCLC.exists():
        sys.exit(f"{LIBCLC} is missing; install libclc-22")
    # libclc leaves a few functions, such as the square root, to the toolkit's library.
    libraries = [LIBCLC]
    if ptxas:
        libraries += Path(ptxas).resolve().parents[1].glob("nvvm/libdevice/libdevice*.bc")
    clang = ["clang-22", "-target", "nvptx64-nvidia-nvcl", f"-march={ARCHITECTURE}", "-nogpulib"]
    clang += ["-w", "-O3", "-S", "-o-"]
    front_end = ["-xcl", "-cl-std=CL1.2", "-cl-fp32-correctly-rounded-divide-sqrt", "-emit-llvm"]
    front_end += ["-Xclang", "-disable-llvm-passes"]
    for library in libraries:
        front_end += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(library)]
    module = run([*clang, *front_end, "-"], source).stdout
    # Clang puts a kernel's body in a function that may not be inlined, which hides its arguments.
    module = re.sub(r"^define dso_local (?!ptx_kernel)", "define internal ", module, flags=re.M)
    return run([*clang, "-xir", "-"], module.replace(" noinline ", " ")).stdout


def kernels_of(ptx: str) -> list[Kernel]:
    head = r"^(?:\.visible |\.weak )?\.(entry|func)\s+(?:\([^)]*\)\s*)?(\w+)[^;{]*\{(.*?)^\}"
    functions = re.findall(head, ptx, re.MULTILINE | re.DOTALL)
    bodies: dict[str, str] = {name: body for _, name, body in functions}

    def with_callees(name: str) -> str:
        body = bodies.get(name, "")
        callees = re.findall(r"\bcall(?:\.uni)?\s+(?:\([^)]*\),\s*)?(\w+)", body)
        return body + "".join(map(with_callees, callees))

    kernels = []
    for name in [name for kind, name, _ in functions if kind == "entry"]:
        code = with_callees(name)
        accesses = ACCESS.findall(code)
        vectors = sum(".v" in access for access in accesses)
        barriers = len(re.findall(r"\bbar(?:rier)?\.sync", code))
        kernels.append(Kernel(name, len(DIVISION.findall(code)), len(accesses), vectors, barriers))
    return kernels


def add_usage(ptxas: str, ptx: str, kernels: list[Kernel]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernels.ptx")
        path.write_text(ptx)
        command = [ptxas, "-v", f"-arch={ARCHITECTURE}", str(path), "-o", f"{folder}/kernels.cubin"]
        log = run(command).stderr
    for kernel in kernels:
        usage = re.search(
            rf"Function properties for {kernel.name}\s+(\d+) bytes stack frame, "
            r"(\d+) bytes spill stores.*?Used (\d+) registers",
            log,
            re.DOTALL,
        )
        if usage is None:
            sys.exit(f"ptxas said nothing of {kernel.name}:\n{log}")
        kernel.stack_bytes, kernel.spilled_bytes, kernel.registers = map(int, usage.groups())


def print_table(kernels: list[Kernel]) -> None:
    rows: list[list[object]] = [
        ["kernel", "registers", "spilled", "stack", "64-bit divisions", "vectors", "barriers"]
    ]
    for kernel in kernels:
        usage = [kernel.registers, kernel.spilled_bytes, kernel.stack_bytes]
        vectors = f"{kernel.vector_accesses}/{kernel.accesses}"
        rows.append([kernel.name, *usage, kernel.divisions, vectors, kernel.barriers])
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for name, *figures in cells:
        print(name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("file", help="an ONNX model or a .weft file")
    parser.add_argument("--weft", default=str(Path(__file__).parents[1] / "bazel-bin/weft"))
    parser.add_argument("--device", default="generic-nvidia", help="what to compile for")
    parser.add_argument("--kernels", default="", metavar="REGEX", help="only those that match")
    parser.add_argument("--ptx", type=Path, metavar="FILE", help="also write the PTX there")
    options, rest = parser.parse_known_args()

    emit = ["--emit", "opencl", "--gpu-schedule", "--device", options.device]
    source = run([options.weft, "compile", options.file, *emit, *rest]).stdout
    ptxas = shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")
    ptx = to_ptx(only_kernels(source, options.kernels), ptxas)
    if options.ptx:
        options.ptx.write_text(ptx)
    kernels = kernels_of(ptx)
    if not kernels:
        sys.exit("there is no kernel to check")
    if ptxas:
        add_usage(ptxas, ptx, kernels)
    print_table(kernels)

    dividing = sum(kernel.divisions > 0 for kernel in kernels)
    spilling = sum(bool(kernel.spilled_bytes) for kernel in kernels)
    spills = f"{spilling} spill" if ptxas else "the check for spills was not run: there is no ptxas"
    print(f"Of {len(kernels)} kernels, {dividing} divide in 64 bits, and {spills}.")
    return 1 if dividing or spilling else 0


if __name__ == "__main__":
    sys.exit(main())
