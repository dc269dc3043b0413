"""Prints the seconds from importing Weft to a first token, and the peak MB after a prompt."""

import re
import sys
import time
from pathlib import Path


def main() -> None:
    start = time.perf_counter()
    import weft

    generator = weft.Generator(sys.argv[1], threads=int(sys.argv[2]))
    next(generator.generate(generator.encode("Once upon a time"), stop=()))
    seconds = time.perf_counter() - start
    list(generator.generate(range(100, 100 + int(sys.argv[3])), max_tokens=8, stop=()))
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    print(seconds, int(peak) * 1024 / 1e6)


if __name__ == "__main__":
    main()
