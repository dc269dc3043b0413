"""Fails unless a wheel is small enough, and has the notice of each library that it bundles."""

import fnmatch
import re
import sys
import zipfile
from pathlib import Path

MOST_BYTES = 60_000_000


def faults(wheel: Path) -> list[str]:
    found = []
    if wheel.stat().st_size >= MOST_BYTES:
        found.append(f"it has {wheel.stat().st_size} bytes, and the limit is {MOST_BYTES}")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        index = next(name for name in names if name.endswith("/licenses/NOTICE.md"))
        notice = archive.read(index).decode()
    for package in [*re.findall(r"^\| `(\S+)`", notice, re.MULTILINE), "pybind11"]:
        if index.replace("NOTICE.md", f"{package}.txt") not in names:
            found.append(f"it lacks the licence of {package}")
    patterns = re.findall(r"`(weft\.libs/\S+)`", notice)
    for library in fnmatch.filter(names, "weft.libs/?*"):
        if not any(fnmatch.fnmatch(library, pattern) for pattern in patterns):
            found.append(f"third_party/NOTICE.md does not list {library}")
    return found


if __name__ == "__main__":
    if problems := faults(Path(sys.argv[1])):
        sys.exit("the wheel is not fit to publish: " + "; ".join(problems))
