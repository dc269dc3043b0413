"""Prints how many test cases passed and failed, from Bazel's --build_event_json_file.

The events name the XML reports of this run alone, where bazel-testlogs also holds older ones.
"""

import argparse
import collections
import json
import urllib.parse
from pathlib import Path
from typing import Any
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if case.find("skipped") is not None or case.get("status") == "notrun":
        return "skipped"
    return "passed"


def count_cases(result: dict[str, Any]) -> collections.Counter[str]:
    """Counts the outcomes in one run of one test program."""
    counts: collections.Counter[str] = collections.Counter()
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            path = urllib.parse.unquote(urllib.parse.urlparse(output["uri"]).path)
            counts.update(outcome(case) for case in ElementTree.parse(path).iter("testcase"))
    # A program can fail after reporting its cases, as when a sanitizer finds a leak.
    if result.get("status") != "PASSED":
        counts["failed"] = max(counts["failed"], 1)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=Path)
    counts: collections.Counter[str] = collections.Counter()
    for line in parser.parse_args().events.read_text().splitlines():
        if result := json.loads(line).get("testResult"):
            counts += count_cases(result)
    print(counts["passed"], counts["failed"])


if __name__ == "__main__":
    main()
