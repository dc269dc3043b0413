"""Compiling a model, from whatever a user has."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from weft import _native
from weft._conditions import SizeCondition
from weft._model import Model
from weft._options import Options, checked_dims, checked_options
from weft._progress import showing_progress
from weft._source import IN_MEMORY, Source, is_instance, source_of


@contextlib.contextmanager
def _compiling(name: str) -> Iterator[_native.Activity]:
    activity = _native.Activity()
    with showing_progress(lambda: f"compiling {name}: {activity.get() or 'reading it'}"):
        yield activity


def _checked_state(state: object) -> tuple[tuple[str, str], ...]:
    if state is None:
        return ()
    if isinstance(state, Mapping) and all(isinstance(x, str) for x in (*state, *state.values())):
        return tuple(state.items())
    raise TypeError("`state` must be a dict from the names of inputs to those of outputs")


def open_source(
    source: Source, options: Options, conditions: tuple[SizeCondition, ...] = ()
) -> tuple[Model, str]:
    """Gives the model, and what an ONNX model declares of itself, as JSON."""
    with _compiling(os.fsdecode(source.path).rpartition("/")[2]) as activity:
        native, declaration = _native.open_model(source, options, activity)
    return Model(native, options, conditions, source), declaration


def compile(
    source: Any,
    example_inputs: Any = None,
    *,
    dynamic_shapes: Any = None,
    entry: str | None = None,
    dims: Mapping[str, int] | None = None,
    state: Mapping[str, str] | None = None,
    last_row: str | Iterable[str] = (),
    target: Literal["cpu", "opencl", "interp"] = "cpu",
    threads: int | None = None,
    cpu: str | None = None,
    device: str | int | None = None,
    strict_fp: bool = False,
    optimize: bool = True,
    cache: bool = True,
    weights: Literal["f16", "bf16", "int8", "int4"] | None = None,
    seed: int | None = None,
    passes: str = "default",
) -> Model:
    """Compiles a model. The keywords from `entry` on are the flags of the `weft` command.

    `source` is one of these:

    - the path of an ONNX model, a `.weft` file or a `.so`;
    - the bytes of an ONNX model, or an `onnx.ModelProto`;
    - an `ir.Module`;
    - a `torch.export.ExportedProgram`;
    - a `torch.nn.Module`, with `example_inputs` and perhaps `dynamic_shapes` for `torch.export`.
    """
    options = checked_options(
        target=target,
        threads=threads,
        cpu=cpu,
        device=device,
        strict_fp=strict_fp,
        optimize=optimize,
        cache=cache,
        weights=weights,
        seed=seed,
        passes=passes,
    )
    settings: dict[str, Any] = {
        "entry": entry or "",
        "dims": checked_dims(dims),
        "state": _checked_state(state),
        "last_rows": (last_row,) if isinstance(last_row, str) else tuple(map(str, last_row)),
    }
    is_network = is_instance(source, "torch.nn", "Module")
    if not is_network and (example_inputs is not None or dynamic_shapes is not None):
        raise TypeError("only a torch.nn.Module takes `example_inputs` or `dynamic_shapes`")
    if is_instance(source, "weft.ir", "Module"):
        with _compiling("a module") as activity:
            native = _native.compile_module(
                source, Source(IN_MEMORY, **settings), options, activity
            )
        return Model(native, options)
    found: Source | None
    conditions: tuple[SizeCondition, ...] = ()
    if is_network or is_instance(source, "torch.export", "ExportedProgram"):
        from weft._torch import export

        found, conditions = export.to_source(source, example_inputs, dynamic_shapes)
    elif (found := source_of(source)) is None:
        raise TypeError(
            "expected a path, bytes, a ModelProto, an ExportedProgram or a Module, "
            f"but got {type(source).__name__}"
        )
    return open_source(found._replace(**settings), options, conditions)[0]
