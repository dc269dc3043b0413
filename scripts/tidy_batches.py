"""Runs clang-tidy on the files in compile_commands.json, several at a time.

Most of its time goes to headers, so files that can share a translation unit are joined into one.
Where such a batch fails, the files with errors are checked alone, which gives their verdict, and
the others are joined again.
"""

import bisect
import concurrent.futures
import dataclasses
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_FILES = 12
INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
USING = re.compile(r"^ *using [\w:]*::(\w+);", re.MULTILINE)
# What a line declares at the level of a namespace, and each suite of tests.
DECLARED = re.compile(
    r"^(?:(?:class|struct|enum class|using) (\w+) [=:{f]|TEST\w*\((\w+, \w+)"
    r"|(?:[\w\[][^=({\n]* )?(\w+)(?:\(| =|\[\]))",
    re.MULTILINE,
)
# Every family of ops has one.
REPEATED = "kRegistered"


@dataclasses.dataclass
class Batch:
    flags: list[str]
    files: list[str] = dataclasses.field(default_factory=list)
    names: set[str] = dataclasses.field(default_factory=set)

    def pieces(self) -> list[str]:
        """Gives all the includes, and then the rest of each file."""
        texts = [Path(file).read_text() for file in self.files]
        includes = dict.fromkeys(line for text in texts for line in INCLUDE.findall(text))
        bodies = (
            INCLUDE.sub("", text).replace(REPEATED, f"{REPEATED}{i}")
            for i, text in enumerate(texts)
        )
        return ["".join(includes), *bodies]


def flags_of(arguments: list[str]) -> list[str]:
    common = arguments[1 : arguments.index("-c")]
    dependencies = common.index("-MD")
    return [
        flag
        for flag in common[:dependencies] + common[dependencies + 3 :]
        if not flag.startswith("-frandom-seed")
    ]


def may_hide_a_finding(text: str) -> bool:
    """Says whether it repeats an include, or has a `using` that only another file might use."""
    includes = INCLUDE.findall(text)
    return len(set(includes)) < len(includes) or any(
        len(re.findall(rf"(?<![:\w]){name}\b", text)) == 0 for name in USING.findall(text)
    )


def make_batches(commands: dict[str, list[str]]) -> list[Batch]:
    batches: list[Batch] = []
    alone: list[Batch] = []
    for file, flags in sorted(commands.items()):
        text = Path(file).read_text()
        if may_hide_a_finding(text):
            alone.append(Batch(flags, [file]))
            continue
        names = {"".join(groups) for groups in DECLARED.findall(text)} - {REPEATED, "static_assert"}
        fitting = (
            batch
            for batch in batches
            if sorted(batch.flags) == sorted(flags)
            and len(batch.files) < MOST_FILES
            and batch.names.isdisjoint(names)
        )
        batch = next(fitting, None)
        if batch is None:
            batches.append(batch := Batch(flags))
        batch.files.append(file)
        batch.names |= names
    return batches + alone


def tidy(file: str, flags: list[str]) -> subprocess.CompletedProcess[str]:
    command = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", file, "--", *flags]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def passes_alone(file: str, flags: list[str]) -> bool:
    result = tidy(file, flags)
    if result.returncode != 0:
        sys.stdout.write(result.stdout)
    return result.returncode == 0


def find_suspects(batch: Batch) -> list[str]:
    """Gives the files in which the batch has errors, or all if those are elsewhere."""
    pieces = batch.pieces()
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as joined:
        joined.writelines(pieces)
        joined.flush()
        result = tidy(joined.name, [*batch.flags, "-iquote", str(Path(batch.files[0]).parent)])
    if result.returncode == 0:
        return []
    ends = list(itertools.accumulate(piece.count("\n") for piece in pieces))
    lines = re.findall(rf"{re.escape(joined.name)}:(\d+):\d+: error", result.stdout)
    places = {bisect.bisect_left(ends, int(line)) for line in lines}
    suspects = [file for at, file in enumerate(batch.files, 1) if at in places] or batch.files
    first = re.findall("error: .*", result.stdout)[:1]
    print(f"checking {', '.join(suspects)} alone, after", *first, flush=True)
    return suspects


def passes(batch: Batch) -> bool:
    files, verdicts = batch.files, []
    while suspects := find_suspects(Batch(batch.flags, files)) if len(files) > 1 else files:
        verdicts += [passes_alone(file, batch.flags) for file in suspects]
        files = [file for file in files if file not in suspects]
    return all(verdicts)


def main() -> None:
    known = {each["file"]: each for each in json.loads(Path("compile_commands.json").read_text())}
    # Another workspace builds these, with the same flags.
    for source in Path("examples/workspace").glob("*.cc"):
        known[str(source)] = known["tools/main.cc"]
    if unknown := [file for file in sys.argv[1:] if file not in known]:
        sys.exit(f"no target compiles {', '.join(unknown)}")
    batches = make_batches({file: flags_of(known[file]["arguments"]) for file in sys.argv[1:]})
    batches.sort(key=lambda batch: -len(batch.files))
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        sys.exit(0 if all(list(pool.map(passes, batches))) else 1)


if __name__ == "__main__":
    main()
