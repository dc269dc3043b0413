"""Runs clang-tidy on the files in compile_commands.json, several at a time.

Most of its time goes to headers, so files that can share a translation unit are joined into one.
Where such a batch fails, each of its files is checked alone, and that gives the verdict.
"""

import concurrent.futures
import dataclasses
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_FILES = 12
INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
# What a line declares at the level of a namespace, and each suite of tests.
DECLARED = re.compile(
    r"^(?:(?:class|struct|enum class|using|namespace) (\w+) [=:{f]|TEST\w*\((\w+, \w+)"
    r"|(?:[\w\[][^=({\n]* )?(\w+)(?:\(| =))",
    re.MULTILINE,
)
# Every family of ops has one.
REPEATED = "kRegistered"


@dataclasses.dataclass
class Batch:
    flags: list[str]
    files: list[str] = dataclasses.field(default_factory=list)
    names: set[str] = dataclasses.field(default_factory=set)

    def text(self) -> str:
        texts = [Path(file).read_text() for file in self.files]
        includes = dict.fromkeys(line for text in texts for line in INCLUDE.findall(text))
        bodies = (
            INCLUDE.sub("", text).replace(REPEATED, f"{REPEATED}{i}")
            for i, text in enumerate(texts)
        )
        return "".join([*includes, *bodies])


def flags_of(arguments: list[str]) -> list[str]:
    common = arguments[1 : arguments.index("-c")]
    dependencies = common.index("-MD")
    return [
        flag
        for flag in common[:dependencies] + common[dependencies + 3 :]
        if not flag.startswith("-frandom-seed")
    ]


def make_batches(commands: dict[str, list[str]]) -> list[Batch]:
    batches: list[Batch] = []
    for file, flags in sorted(commands.items()):
        found = DECLARED.findall(Path(file).read_text())
        names = {"".join(groups) for groups in found} - {REPEATED, "static_assert"}
        fitting = (
            batch
            for batch in batches
            if sorted(batch.flags) == sorted(flags)
            and Path(batch.files[0]).parts[0] == Path(file).parts[0]
            and len(batch.files) < MOST_FILES
            and batch.names.isdisjoint(names)
        )
        batch = next(fitting, None)
        if batch is None:
            batches.append(batch := Batch(flags))
        batch.files.append(file)
        batch.names |= names
    return batches


def tidy(file: str, flags: list[str]) -> subprocess.CompletedProcess[str]:
    command = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", file, "--", *flags]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def passes(batch: Batch) -> bool:
    if len(batch.files) > 1:
        with tempfile.NamedTemporaryFile("w", suffix=".cc") as joined:
            joined.write(batch.text())
            joined.flush()
            result = tidy(joined.name, [*batch.flags, "-iquote", str(Path(batch.files[0]).parent)])
        if result.returncode == 0:
            return True
        first = re.findall("error: .*", result.stdout)[:1]
        print(f"checking {batch.files[0]} and its batch one by one, after", *first, flush=True)
    results = [tidy(file, batch.flags) for file in batch.files]
    sys.stdout.writelines(result.stdout for result in results if result.returncode != 0)
    return all(result.returncode == 0 for result in results)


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
