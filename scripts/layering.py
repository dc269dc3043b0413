"""Checks that each target lists the targets whose headers it includes.

Bazel's own `layering_check` cannot be used with a precompiled header, and it knows only the system
headers that were installed when it first ran. The standard input is `bazel query --output=xml`.
"""

import dataclasses
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree


@dataclasses.dataclass(frozen=True)
class Target:
    label: str
    srcs: list[str]
    hdrs: list[str]
    deps: list[str]


def read_targets(xml: str) -> list[Target]:
    def labels(rule: ElementTree.Element, attribute: str) -> list[str]:
        return [
            label.attrib["value"] for label in rule.iterfind(f"list[@name='{attribute}']/label")
        ]

    def paths(rule: ElementTree.Element, attribute: str) -> list[str]:
        return [label.replace(":", "/").lstrip("/") for label in labels(rule, attribute)]

    return [
        Target(rule.attrib["name"], paths(rule, "srcs"), paths(rule, "hdrs"), labels(rule, "deps"))
        for rule in ElementTree.fromstring(xml).iterfind("rule")
    ]


def includes(target: Target) -> Iterator[tuple[str, str]]:
    """Gives each file of the target with each header that it takes from outside."""
    own = target.srcs + target.hdrs
    for path in own:
        if Path(path).is_file():
            for header in re.findall(r'^#include "(.+)"', Path(path).read_text(), re.MULTILINE):
                if header not in own and Path(header).is_file():
                    yield path, header


def faults(targets: list[Target]) -> Iterator[str]:
    owners = {header: target.label for target in targets for header in target.hdrs}
    for target in targets:
        for path, header in includes(target):
            if header not in owners:
                yield f"{path}: {header} is in no target's hdrs"
            elif owners[header] not in target.deps:
                yield f"{path}: to include {header}, add {owners[header]} to {target.label}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(read_targets(sys.stdin.read()))) or None)
