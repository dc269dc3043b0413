"""What ONNX Runtime reports and sets for the whole process."""

import enum
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from weft import _native

__version__ = "1.32.0"
"""The release of ONNX Runtime whose API this follows. Programs compare it with what they need."""

CPU_PROVIDER = "CPUExecutionProvider"

Providers = Sequence[str | tuple[str, Mapping[Any, Any]]]


def get_version_string() -> str:
    """The release of ONNX Runtime whose API this follows."""
    return __version__


def get_build_info() -> str:
    """A line with Weft's own version."""
    return f"Weft {_native.__version__}, with the API of ONNX Runtime {__version__}"


def get_device() -> str:
    """Always the CPU."""
    return "CPU"


def get_available_providers() -> list[str]:
    """Only the CPU's provider."""
    return [CPU_PROVIDER]


def get_all_providers() -> list[str]:
    """The same as `get_available_providers`."""
    return [CPU_PROVIDER]


def check_providers(providers: Providers | None) -> None:
    """Warns of each provider but the CPU's, which stands in for it as it does in ONNX Runtime."""
    for provider in [providers] if isinstance(providers, str) else providers or ():
        name = provider[0] if isinstance(provider, tuple | list) else provider
        if name != CPU_PROVIDER:
            warnings.warn(f"Weft has no provider {name!r}, and uses {CPU_PROVIDER!r}", stacklevel=3)


class OrtAllocatorType(enum.IntEnum):
    """The kind of allocator in an `OrtMemoryInfo`."""

    INVALID = -1
    ORT_DEVICE_ALLOCATOR = 0
    ORT_ARENA_ALLOCATOR = 1


class OrtMemType(enum.IntEnum):
    """The kind of memory in an `OrtMemoryInfo`."""

    CPU_INPUT = -2
    CPU_OUTPUT = -1
    CPU = -1
    DEFAULT = 0


class OrtMemoryInfo(NamedTuple):
    """Describes an allocator of ONNX Runtime's. Weft uses its own."""

    name: str
    allocator_type: OrtAllocatorType
    device_id: int
    mem_type: OrtMemType


class OrtArenaCfg:
    """Sizes ONNX Runtime's arena. Weft plans its own when it compiles."""

    def __init__(self, *settings: object) -> None:
        self.settings = settings


def _ignore(*arguments: object, **named: object) -> None:
    """Tunes a part of ONNX Runtime that Weft does not have."""


create_and_register_allocator = _ignore
disable_telemetry_events = _ignore
enable_telemetry_events = _ignore
preload_dlls = _ignore
set_default_logger_severity = _ignore
set_default_logger_verbosity = _ignore
set_global_thread_pool_sizes = _ignore
keywords_of_new_sessions: dict[str, int] = {}


def set_seed(seed: int) -> None:
    """Seeds the random ops of the sessions that are made from now on."""
    keywords_of_new_sessions["seed"] = seed
