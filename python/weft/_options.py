"""The options of compiling, checked and in the form that the native module reads."""

import operator
from collections.abc import Mapping
from typing import NamedTuple

MOST_THREADS = 1024


class Options(NamedTuple):
    target: str
    threads: int | None
    cpu: str
    device: str
    strict_fp: bool
    optimize: bool
    cache: bool
    weights: str | None
    seed: int | None
    passes: str


def checked_options(
    *,
    target: str = "cpu",
    threads: int | None = None,
    cpu: str | None = None,
    device: str | int | None = None,
    strict_fp: bool = False,
    optimize: bool = True,
    cache: bool = True,
    weights: str | None = None,
    seed: int | None = None,
    passes: str = "default",
) -> Options:
    if not isinstance(passes, str):
        raise TypeError('`passes` must be a str, such as "mine, default"')
    return Options(
        target=str(target),
        threads=None if threads is None else _checked_int(threads, 1, MOST_THREADS, "`threads`"),
        cpu=str(cpu or ""),
        device="" if device is None else str(device),
        strict_fp=bool(strict_fp),
        optimize=bool(optimize),
        cache=bool(cache),
        weights=None if weights is None else str(weights),
        seed=checked_seed(seed),
        passes=passes,
    )


def checked_seed(seed: int | None) -> int | None:
    return None if seed is None else operator.index(seed) % 2**64


def checked_dims(dims: Mapping[str, int] | None) -> dict[str, int]:
    return {
        name: _checked_int(size, 0, 2**63 - 1, f"the dimension `{name}`")
        for name, size in (dims or {}).items()
    }


def _checked_int(value: int, least: int, most: int, what: str) -> int:
    if not least <= operator.index(value) <= most:
        raise ValueError(f"{what} must be from {least} to {most}, but is {value}")
    return operator.index(value)
