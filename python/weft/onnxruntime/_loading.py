"""Compiles a session's model under its options, with ONNX Runtime's exceptions."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from weft import _native
from weft._compile import open_source
from weft._errors import Error, FormatError, UnsupportedError
from weft._model import Model
from weft._options import MOST_THREADS, checked_dims, checked_options
from weft._source import IN_MEMORY, Source
from weft.onnxruntime import _errors
from weft.onnxruntime._declaration import Declaration
from weft.onnxruntime._session_options import SessionOptions

_DATA_FOLDER_ENTRY = "session.model_external_initializers_file_folder_path"
_WEFT_EXTENSIONS = (b".weft", b".so")


def load(
    source: Source, settings: SessionOptions, keywords: Mapping[str, Any]
) -> tuple[Model, Declaration]:
    """`keywords` are those of `weft.compile`, and outrank the settings."""
    keywords = dict(keywords)
    if settings.intra_op_num_threads > 0:
        keywords.setdefault("threads", min(settings.intra_op_num_threads, MOST_THREADS))
    entry, dims = keywords.pop("entry", None), keywords.pop("dims", None)
    options = checked_options(**keywords)
    if source.contents is not None and (folder := settings._entries.get(_DATA_FOLDER_ENTRY)):
        source = source._replace(path=os.fsencode(folder) + b"/" + IN_MEMORY)
    try:
        sizes = checked_dims({**_overridden_sizes(source, settings), **(dims or {})})
        source = source._replace(entry=entry or "", dims=sizes, constants=settings._initializers)
        model, text = open_source(source, options)
    except Error as error:
        raise _translated(error, source) from None
    declaration = Declaration(text)
    if settings.optimized_model_filepath:
        _save_copy(source, declaration, Path(settings.optimized_model_filepath))
    return model, declaration


def _overridden_sizes(source: Source, settings: SessionOptions) -> dict[str, int]:
    if not settings._sizes_by_name and not settings._sizes_by_denotation:
        return {}
    declaration = Declaration(_native.read_declaration(source))
    try:
        return declaration.sizes_of_symbols(settings._sizes_by_name, settings._sizes_by_denotation)
    except ValueError as error:
        raise _errors.InvalidArgument(str(error)) from None


def _translated(error: Error, source: Source) -> Error:
    if isinstance(error, _errors.InvalidArgument):
        return error
    if isinstance(error, UnsupportedError):
        return _errors.NotImplemented(str(error))
    if isinstance(error, FormatError):
        return _errors.InvalidProtobuf(str(error))
    if source.contents is None and not Path(os.fsdecode(source.path)).exists():
        return _errors.NoSuchFile(str(error))
    if not source.path.lower().endswith(_WEFT_EXTENSIONS):
        # Stray text was read as Weft's own, and its syntax errors would only mislead.
        try:
            _native.read_declaration(source)
        except FormatError as cause:
            return _errors.InvalidProtobuf(str(cause))
        except Error:
            return _errors.Fail(str(error))
    return _errors.InvalidModel(str(error))


def _save_copy(source: Source, declaration: Declaration, destination: Path) -> None:
    """Programs load this file on their next start, so it must be a model with the same results."""
    original = Path(os.fsdecode(source.path))
    leaves_data = destination.parent.resolve() != original.parent.resolve()
    if (
        source.constants
        or destination.suffix.lower() == ".ort"
        or (declaration.has_external_data and leaves_data)
    ):
        raise _errors.NotImplemented(
            f"Weft cannot write {destination}: for `optimized_model_filepath` it can only copy an "
            "ONNX model, beside its external data. Leave it unset, as Weft has its own cache"
        )
    staged = destination.with_name(f".{destination.name}.{os.getpid()}")
    try:
        staged.write_bytes(original.read_bytes() if source.contents is None else source.contents)
        staged.replace(destination)
    except OSError as error:
        staged.unlink(missing_ok=True)
        raise _errors.Fail(f"cannot write {destination}: {error.strerror}") from None
