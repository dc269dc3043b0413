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
from weft.onnxruntime._environment import keywords_of_new_sessions
from weft.onnxruntime._session_options import SessionOptions

_DATA_FOLDER_ENTRY = "session.model_external_initializers_file_folder_path"
_WEFT_EXTENSIONS = (b".weft", b".so")


def load(
    source: Source, settings: SessionOptions, keywords: Mapping[str, Any]
) -> tuple[Model, Declaration]:
    """`keywords` are those of `weft.compile`, and outrank the settings."""
    keywords = {**keywords_of_new_sessions, **keywords}
    if settings.intra_op_num_threads > 0:
        keywords.setdefault("threads", min(settings.intra_op_num_threads, MOST_THREADS))
    entry, dims = keywords.pop("entry", None), keywords.pop("dims", None)
    options = checked_options(**keywords)
    try:
        if folder := settings._entries.get(_DATA_FOLDER_ENTRY):
            source = Source(os.fsencode(folder) + b"/" + IN_MEMORY, _contents_of(source))
        source = _with_overrides(source, settings)
        source = source._replace(
            entry=entry or "", dims=checked_dims({**source.dims, **(dims or {})})
        )
        model, text = open_source(source, options)
    except Error as error:
        raise _translated(error, source) from None
    declaration = Declaration(text)
    if settings.optimized_model_filepath:
        _save_copy(source, declaration, settings)
    return model, declaration


def _contents_of(source: Source) -> bytes:
    if source.contents is not None:
        return source.contents
    path = Path(os.fsdecode(source.path))
    try:
        return path.read_bytes()
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None


def _with_overrides(source: Source, settings: SessionOptions) -> Source:
    """Adds the sizes and the weights that the settings give, where the model has a use for them."""
    if not (settings._sizes_by_name or settings._sizes_by_denotation or settings._initializers):
        return source
    declaration = Declaration(_native.read_declaration(source))
    names = declaration.weight_names()
    if unknown := settings._required_initializers - names:
        raise _errors.InvalidModel(f"the model has no initializer `{min(unknown)}` to replace")
    try:
        sizes = declaration.sizes_of_symbols(settings._sizes_by_name, settings._sizes_by_denotation)
    except ValueError as error:
        raise _errors.InvalidArgument(str(error)) from None
    weights = {name: value for name, value in settings._initializers.items() if name in names}
    return source._replace(dims=sizes, constants=weights)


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


def _save_copy(source: Source, declaration: Declaration, settings: SessionOptions) -> None:
    """Programs load this file on their next start, so it must be a model with the same results."""
    original, destination = Path(os.fsdecode(source.path)), Path(settings.optimized_model_filepath)
    leaves_data = destination.parent.resolve() != original.parent.resolve()
    if (
        source.constants
        or destination.suffix.lower() == ".ort"
        or settings._entries.get("session.save_model_format") == "ORT"
        or (declaration.has_external_data and leaves_data)
    ):
        raise _errors.NotImplemented(
            f"Weft cannot write {destination}: for `optimized_model_filepath` it can only copy an "
            "ONNX model, beside its external data. Leave it unset, as Weft has its own cache"
        )
    staged = destination.with_name(f".{destination.name}.{os.getpid()}")
    try:
        staged.write_bytes(_contents_of(source))
        staged.replace(destination)
    except OSError as error:
        staged.unlink(missing_ok=True)
        raise _errors.Fail(f"cannot write {destination}: {error.strerror}") from None
