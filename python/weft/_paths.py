"""Paths as the native module takes them."""

import os

Path = str | os.PathLike[str]


def encode_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    # C++ would open the file that the part before it names.
    if b"\0" in encoded:
        raise ValueError(f"the path {path!r} has a null character")
    return encoded
