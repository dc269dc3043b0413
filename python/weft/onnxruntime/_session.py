"""A compiled model behind the interface of `onnxruntime.InferenceSession`."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from weft import _native
from weft._errors import CancelledError, Error, UnsupportedError
from weft._model import Model
from weft._options import Options
from weft._port import Port
from weft._source import source_of
from weft.onnxruntime import _errors
from weft.onnxruntime._background import run_in_background
from weft.onnxruntime._binding import IOBinding
from weft.onnxruntime._declaration import ModelMetadata, NodeArg
from weft.onnxruntime._element_types import BY_WEFT_NAME
from weft.onnxruntime._environment import CPU_PROVIDER, Providers, check_providers
from weft.onnxruntime._loading import load
from weft.onnxruntime._profile import Profile
from weft.onnxruntime._run_options import RunOptions
from weft.onnxruntime._session_options import SessionOptions
from weft.onnxruntime._values import OrtValue

_WEFT_KEYWORDS = {*Options._fields, "entry", "dims"}
_TUNING_KEYWORDS = {"disabled_optimizers", "enable_fallback", "read_config_from_model"}


def _fits(port: Port, given: object) -> bool:
    if isinstance(given, list | tuple | int | float) or port.dtype not in BY_WEFT_NAME:
        return True
    array = _native.as_array(given, port.name)
    shape = array.shape if port.shape is None else port.shape
    return (
        array.dtype.name == BY_WEFT_NAME[port.dtype].numpy_name
        and len(shape) == array.ndim
        and all(
            dim == size or not isinstance(dim, int)
            for dim, size in zip(shape, array.shape, strict=True)
        )
    )


def _translated(error: Error, model: Model, inputs: Sequence[object]) -> Error:
    if isinstance(error, CancelledError):
        return _errors.Terminated("the call was stopped by the terminate flag of its RunOptions")
    if isinstance(error, UnsupportedError):
        return _errors.NotImplemented(str(error))
    if not all(map(_fits, model.inputs, inputs)):
        return _errors.InvalidArgument(str(error))
    return _errors.OpFailure(str(error))


class InferenceSession:
    """Any number of threads may call it at once. It also takes the keywords of `weft.compile`."""

    def __init__(
        self,
        path_or_bytes: Any,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        **keywords: Any,
    ) -> None:
        source = source_of(path_or_bytes)
        if source is None:
            raise TypeError(f"expected a path or bytes, but got {type(path_or_bytes).__name__}")
        if sess_options and not isinstance(sess_options, SessionOptions):
            raise TypeError(
                "`sess_options` must be weft.onnxruntime's SessionOptions, not "
                f"{type(sess_options).__module__}.{type(sess_options).__name__}; "
                "call `weft.onnxruntime.install()` before anything imports onnxruntime"
            )
        check_providers(providers)
        # ONNX Runtime ignores unknown keywords, so programs that work have misspelt ones.
        for name in sorted(keywords.keys() - _WEFT_KEYWORDS - _TUNING_KEYWORDS):
            warnings.warn(f"a session has no option `{name}`, so it is ignored", stacklevel=2)
        settings = (sess_options or SessionOptions())._copy()
        self._profile = Profile(settings.profile_file_prefix) if settings.enable_profiling else None
        started = time.time_ns()
        self._model, self._declaration = load(
            source, settings, {name: keywords[name] for name in keywords.keys() & _WEFT_KEYWORDS}
        )
        if self._profile:
            self._profile.record("session_initialization", started)
        self._input_names = self._model._input_names
        self._required = [
            name for name in self._input_names if name not in self._model._optional_names
        ]
        self._output_names = self._model._output_names
        self._scalars = [port.name for port in self._model.inputs if port.shape == ()]
        self._positions = {name: i for i, name in enumerate(self._output_names)}
        # These are private in ONNX Runtime too, but Optimum and InsightFace read them.
        self._sess_options = settings
        self._model_path = os.fsdecode(source.path) if source.contents is None else None
        self._model_bytes = source.contents
        self._providers = self.get_providers()
        self._provider_options = self.get_provider_options()

    def get_inputs(self) -> list[NodeArg]:
        return self._declaration.inputs(self._model.inputs)

    def get_outputs(self) -> list[NodeArg]:
        return self._declaration.outputs(self._model.outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._declaration.initializers()

    def get_modelmeta(self) -> ModelMetadata:
        return self._declaration.metadata()

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return [CPU_PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU_PROVIDER: {}}

    def set_providers(
        self,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
    ) -> None:
        check_providers(providers)

    def enable_fallback(self) -> None:
        """There is only one provider, and so none to fall back on."""

    def disable_fallback(self) -> None:
        """There is only one provider, and so none to fall back on."""

    def get_profiling_start_time_ns(self) -> int:
        return self._profile.start_ns if self._profile else 0

    def end_profiling(self) -> str:
        """Writes the trace, and gives its path. That is empty if there is no profiling."""
        profile, self._profile = self._profile, None
        return profile.write() if profile else ""

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, object],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """Gives the outputs that are named, or with no names, all of them."""
        return self._run(output_names, input_feed, run_options, {})

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return list(map(OrtValue, self._run(output_names, input_dict_ort_values, run_options, {})))

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, object],
        callback: Callable[[list[Any], Any, str], object],
        user_data: object,
        run_options: RunOptions | None = None,
    ) -> None:
        """Another thread calls `callback(results, user_data, error)`, with "" for no error."""
        self._refuse_missing(input_feed)
        # The caller may change its containers as soon as this returns.
        names, feed = output_names and output_names[:], dict(input_feed)

        def work() -> None:
            try:
                results, message = self._run(names, feed, run_options, {}), ""
            except Exception as error:
                results, message = [], str(error) or type(error).__name__
            callback(results, user_data, message)

        run_in_background(self, work)

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if iobinding._session is not self:
            raise _errors.BindingError("the binding belongs to another session")
        iobinding._run(run_options)

    def _run(
        self,
        output_names: Sequence[str] | None,
        feed: Mapping[str, object],
        run_options: RunOptions | None,
        buffers: Mapping[str, object],
    ) -> list[Any]:
        model, inputs = self._arrange(feed)
        positions = self._positions_of(output_names) if output_names else None
        out = tuple(map(buffers.get, self._output_names)) if buffers else ()
        if run_options is not None:
            run_options._note_use_on(model._native)
        profile = self._profile
        started = time.time_ns() if profile else 0
        try:
            results = (model._run_plain or model._run)(inputs, out, run_options)
        except Error as error:
            raise _translated(error, model, inputs) from None
        if profile:
            profile.record("model_run", started)
        return list(results) if positions is None else [results[i] for i in positions]

    def _refuse_missing(self, feed: Mapping[str, object]) -> None:
        if not isinstance(feed, dict | Mapping):
            raise TypeError(f"`input_feed` must be a dict, not {type(feed).__name__}")
        if missing := [name for name in self._required if name not in feed]:
            raise _errors.MissingInput(
                f"the input `{missing[0]}` is missing; the feed has {', '.join(feed) or 'nothing'}"
            )

    def _arrange(self, feed: Mapping[str, object]) -> tuple[Model, tuple[object, ...]]:
        self._refuse_missing(feed)
        model = self._model
        if len(feed) > len(self._required):
            model = self._model_for([name for name in feed if feed[name] is not None])
        for name in self._scalars:
            # ONNX Runtime does not check a scalar's rank, so programs pass `np.array([16000])`.
            if isinstance(value := feed.get(name), np.ndarray) and value.size == 1:
                feed = {**feed, name: value.reshape(())}
        return model, tuple(map(feed.get, model._input_names))

    def _model_for(self, names: Sequence[str]) -> Model:
        for name in names:
            if name not in self._input_names and name not in self._model._defaults:
                known = ", ".join(self._input_names) or "none"
                raise _errors.InvalidArgument(f"the model has no input `{name}`; it has {known}")
        return self._model._overriding(names)

    def _positions_of(self, names: Sequence[str]) -> list[int]:
        if isinstance(names, str):
            raise TypeError("`output_names` must be a list of names, or None")
        try:
            return [self._positions[name] for name in names]
        except KeyError as unknown:
            raise _errors.InvalidArgument(
                f"the model has no output `{unknown.args[0]}`; it has {', '.join(self._positions)}"
            ) from None
