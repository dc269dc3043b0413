"""The record that says ONNX Runtime is installed, on a machine that has only Weft."""

import importlib.metadata
import os
from pathlib import Path

from weft.onnxruntime._environment import __version__


class StandInDistribution(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        if filename != "METADATA":
            return None
        return f"Metadata-Version: 2.1\nName: onnxruntime\nVersion: {__version__}\n"

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return Path(__file__).parents[1] / path
