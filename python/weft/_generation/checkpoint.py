"""Converts a checkpoint of Hugging Face to ONNX, once, with the names that Optimum uses."""

import hashlib
import os
import tempfile
from pathlib import Path

from weft._errors import Error


def converted(checkpoint: Path) -> Path:
    """The folder of `model.onnx`, and of `encoder_model.onnx` if there is an encoder."""
    weights = sorted(checkpoint.glob("*.safetensors"))
    if not weights:
        raise Error(
            f"{checkpoint} has no model.onnx, decoder_model_merged.onnx or .safetensors file"
        )
    files = [(path.resolve(), path.stat()) for path in (*weights, checkpoint / "config.json")]
    identity = [(path, status.st_size, status.st_mtime_ns) for path, status in files]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "weft", "converted")
    folder = cache / hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]
    if folder.exists():
        return folder

    from weft._torch import language_models

    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        made = Path(scratch, "made")
        made.mkdir()
        language_models.export(checkpoint, made)
        # Another process may have finished first.
        try:
            made.rename(folder)
        except OSError:
            if not folder.exists():
                raise
    return folder
