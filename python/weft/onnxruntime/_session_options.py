"""The options of a session. Those that only tune ONNX Runtime are kept, and have no effect."""

import copy
import enum
from collections.abc import Sequence
from typing import NoReturn, Self

from weft.onnxruntime import _errors
from weft.onnxruntime._values import OrtValue

# The entries that change results when they are "1", and what they would do.
_REFUSED_ENTRIES = {
    "optimization.enable_cast_chain_elimination": "drop casts that round",
    "optimization.enable_gelu_approximation": "approximate GELU",
    "session.enable_quant_qdq_cleanup": "drop quantisation that rounds",
    "session.set_denormal_as_zero": "flush subnormal numbers to zero",
}


class GraphOptimizationLevel(enum.IntEnum):
    """The values of `SessionOptions.graph_optimization_level`."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    """The values of `SessionOptions.execution_mode`."""

    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    """The values of `SessionOptions.execution_order`."""

    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


class SessionOptions:
    """A session takes a copy, so later changes do not reach it."""

    def __init__(self) -> None:
        self.intra_op_num_threads = 0
        self.optimized_model_filepath = ""
        self.enable_profiling = False
        self.profile_file_prefix = "onnxruntime_profile_"

        self.enable_cpu_mem_arena = True
        self.enable_mem_pattern = True
        self.enable_mem_reuse = True
        self.execution_mode = ExecutionMode.ORT_SEQUENTIAL
        self.execution_order = ExecutionOrder.DEFAULT
        self.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
        self.inter_op_num_threads = 0
        self.log_severity_level = -1
        self.log_verbosity_level = 0
        self.logid = ""
        self.use_deterministic_compute = False
        self.use_per_session_threads = True

        self._entries: dict[str, str] = {}
        self._sizes_by_name: dict[str, int] = {}
        self._sizes_by_denotation: dict[str, int] = {}
        self._initializers: dict[str, OrtValue] = {}
        self._required_initializers: set[str] = set()

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self._sizes_by_name[name] = size

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int) -> None:
        self._sizes_by_denotation[denotation.lower()] = size

    def add_session_config_entry(self, key: str, value: str) -> None:
        if key in _REFUSED_ENTRIES and str(value) == "1":
            raise _errors.NotImplemented(
                f"Weft cannot {_REFUSED_ENTRIES[key]}, as the entry {key!r} asks; remove the entry"
            )
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"the session options have no entry {key!r}")
        return self._entries[key]

    def add_initializer(self, name: str, value: OrtValue) -> None:
        self._initializers[name] = value

    def add_external_initializers(self, names: Sequence[str], values: Sequence[OrtValue]) -> None:
        self._initializers.update(zip(names, values, strict=True))
        self._required_initializers.update(names)

    def add_external_initializers_from_files_in_memory(self, *files: object) -> NoReturn:
        raise _errors.NotImplemented(
            "Weft cannot take external data from memory; use `add_external_initializers`"
        )

    def register_custom_ops_library(self, path: str) -> NoReturn:
        raise _errors.NotImplemented(
            f"Weft cannot load the custom ops of {path}; export the model with standard ops"
        )

    def has_providers(self) -> bool:
        return False

    def _copy(self) -> Self:
        copied = copy.copy(self)
        vars(copied).update({name: copy.copy(value) for name, value in vars(self).items()})
        return copied
