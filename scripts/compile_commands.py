"""Turns `bazel aquery --output=jsonproto` into the compile_commands.json of clang's tools.

The commands run in the root of the checkout, so diagnostics name the files that people edit.
"""

import argparse
import json
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_base", type=Path)
    parser.add_argument("execution_root", type=Path)
    options = parser.parse_args()
    homes = {"external": options.output_base, "bazel-out": options.execution_root}

    def relocate(argument: str) -> str:
        home = homes.get(argument.partition("/")[0])
        return str(home / argument) if home else argument

    commands = {}
    for action in json.load(sys.stdin)["actions"]:
        arguments = [relocate(argument) for argument in action["arguments"]]
        source = arguments[arguments.index("-c") + 1]
        commands[source] = {"directory": str(Path.cwd()), "file": source, "arguments": arguments}
    json.dump(list(commands.values()), sys.stdout, indent=1)


if __name__ == "__main__":
    main()
