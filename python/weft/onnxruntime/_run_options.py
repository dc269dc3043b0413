"""The options of one call, of which Weft heeds `terminate`."""

import threading
import weakref
from typing import NoReturn

from weft import _native
from weft.onnxruntime import _errors


class RunOptions:
    """Any number of calls, to any sessions, may share one."""

    def __init__(self) -> None:
        self.log_severity_level = -1
        self.log_verbosity_level = 0
        self.logid = ""
        self.only_execute_path_to_fetches = False
        self._terminate = False
        self._entries: dict[str, str] = {}
        self._models: weakref.WeakSet[_native.Model] = weakref.WeakSet()
        self._lock = threading.RLock()

    @property
    def terminate(self) -> bool:
        """While it is set, the calls that have these options stop, or do not start."""
        return self._terminate

    @terminate.setter
    def terminate(self, value: bool) -> None:
        self._terminate = bool(value)
        if value:
            with self._lock:
                models = list(self._models)
            for model in models:
                model.cancel(self)

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"the run options have no entry {key!r}")
        return self._entries[key]

    def add_active_adapter(self, adapter: object) -> NoReturn:
        raise _errors.NotImplemented(
            "Weft cannot apply a LoRA adapter; merge it into the weights, and export again"
        )

    def _note_use_on(self, model: _native.Model) -> None:
        with self._lock:
            self._models.add(model)
