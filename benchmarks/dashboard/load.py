"""Opens a result file in either format."""

import json
from pathlib import Path

from benchmarks.dashboard import google_format, weft_format
from benchmarks.dashboard.fields import Field, InputError
from benchmarks.dashboard.results import Run


def _read(path: Path) -> Run:
    try:
        document = Field(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not valid JSON: {error}") from error

    if document["results"]:
        run = weft_format.read(path.name, document)
    elif document["benchmarks"]:
        run = google_format.read(path.name, document)
    else:
        raise InputError('is not a result file: it has neither "results" nor "benchmarks"')

    if not run.entries:
        raise InputError("holds no results")
    seen = set()
    for entry in run.entries:
        if entry.key in seen:
            name = json.dumps(entry.workload)
            raise InputError(f"holds {name} twice with the same size and threads")
        seen.add(entry.key)
    return run


def load(path: Path) -> Run:
    """Raises InputError, naming the file and the cause."""
    try:
        return _read(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
