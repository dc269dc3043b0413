"""Checks that published files give what ONNX Runtime gives, and with --time how fast they run.

Both engines are called through ONNX Runtime's Python API, as the users of these files call them.
"""

import argparse
import functools
import importlib
import multiprocessing
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from benchmarks import results, turns
from benchmarks.models import catalog
from benchmarks.models.compare import LARGEST_TOLERANCE, OWN_TOLERANCE, thread_counts
from benchmarks.published import files, parts
from benchmarks.results import positive

WEFT, PEER = "weft.onnxruntime", "onnxruntime"
# The share of an output's norm by which a quantised model may differ.
NORM_TOLERANCE = 0.1
_TURN_SECONDS = 0.1


def _session(engine: str, path: Path | bytes, threads: int) -> Any:
    module = importlib.import_module(engine)
    options = module.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Otherwise its products of bytes saturate on x86 without VNNI. It is timed without this.
    if threads == 0:
        options.add_session_config_entry("session.x64quantprecision", "1")
    return module.InferenceSession(path, options)


def _tolerance_used(got: Any, want: Any, compared_by: str) -> float:
    """0 is exact, and 1 is the limit."""
    if isinstance(want, list):
        if [*map(sorted, got)] != [*map(sorted, want)]:
            return np.inf
        got, want = (
            np.array([[row[key] for key in want[0]] for row in each]) for each in (got, want)
        )
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return np.inf
    if want.dtype.kind != "f" or want.size == 0:
        return 0 if np.array_equal(got, want) else np.inf
    if compared_by == "elements":
        allowed = OWN_TOLERANCE * np.abs(want) + LARGEST_TOLERANCE * np.abs(want).max()
        return float((np.abs(got - want) / np.maximum(allowed, np.finfo(np.float32).tiny)).max())
    return float(np.linalg.norm(got - want) / np.linalg.norm(want)) / NORM_TOLERANCE


def _pairs_of_outputs(name: str) -> Iterator[tuple[Any, Any]]:
    own, peer = (_session(engine, files.cached(name), 0) for engine in (WEFT, PEER))
    for feed in files.FILES[name].calls().values():
        yield from zip(own.run(None, feed), peer.run(None, feed), strict=True)


def _pairs_of_parts(name: str) -> Iterator[tuple[Any, Any]]:
    file = files.FILES[name]
    for feed in file.calls().values():
        model = onnx.load(files.cached(name))
        cuts = parts.cut_values(model, file.cut_before, file.cut_after)
        parts.expose(model, cuts)
        wanted = _session(PEER, model.SerializeToString(), 0).run(None, feed)
        given = parts.replace(model, dict(zip(cuts, wanted[-len(cuts) :], strict=True)))
        got = _session(WEFT, model.SerializeToString(), 0).run(None, feed | given)
        yield from zip(got, wanted, strict=True)


def agrees(name: str) -> bool:
    file = files.FILES[name]
    pairs = _pairs_of_parts(name) if file.cut_before else _pairs_of_outputs(name)
    used = np.max([_tolerance_used(got, want, file.compared_by) for got, want in pairs])
    verdict = "agrees" if used <= 1 else "DIFFERS"
    print(f"{name}: {verdict}, with {used:.2g} of the tolerance for {file.compared_by}", flush=True)
    return bool(used <= 1)


def _serve(engine: str, path: Path, threads: int, requests: Connection) -> None:
    """Answers each feed with the median time of a turn, in milliseconds."""
    session = _session(engine, path, threads)
    while feed := requests.recv():
        requests.send(turns.median_ms(functools.partial(session.run, None, feed), _TURN_SECONDS))


def _timed(name: str, threads: int, rounds: int) -> Iterator[str]:
    file = files.FILES[name]
    sides = {results.WEFT: (WEFT, name), PEER: (PEER, name)}
    sides |= {file.original: (WEFT, file.original)} if file.original else {}
    context = multiprocessing.get_context("spawn")
    pipes = {}
    for side, (engine, which) in sides.items():
        pipes[side], far = context.Pipe()
        arguments = engine, files.cached(which), threads, far
        context.Process(target=_serve, args=arguments, daemon=True).start()
        far.close()

    def turn(pipe: Connection, feed: files.Feed) -> float:
        pipe.send(feed)
        return float(pipe.recv())

    for call, feed in file.calls().items():
        waiting = {side: functools.partial(turn, pipe, feed) for side, pipe in pipes.items()}
        for warm_up in waiting.values():
            warm_up()
        times = turns.take_turns(waiting, [PEER], rounds, threads)
        own = times[results.WEFT]
        line = f"  {call}, threads {threads}: {np.median(own):.4g} ms, "
        line += f"ONNX Runtime {np.median(times[PEER]):.4g} ms, "
        line += turns.describe_ratio(times[PEER], own)
        if file.original:
            line += f"; {turns.describe_ratio(times[file.original], own)} that of {file.original}"
        yield line
    for pipe in pipes.values():
        pipe.send(None)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev published", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"quick, or some of {', '.join(files.FILES)}")
    add("--time", action="store_true", help="time both engines, in turns")
    add("--threads", type=thread_counts, default="1,2", metavar="N,...", help="default: 1,2")
    add("--rounds", type=positive, default=turns.MOST_ROUNDS, help="the most turns a side")
    add("--list-missing-models", action="store_true", help="print what is not exported yet")
    options = parser.parse_intermixed_args()
    names = files.QUICK if options.names == ["quick"] else options.names or list(files.FILES)
    if unknown := [name for name in names if name not in files.FILES]:
        parser.error(f"unknown file {', '.join(unknown)}; choose from {', '.join(files.FILES)}")
    if options.list_missing_models:
        missing = catalog.to_export({files.FILES[name].source for name in names})
        sys.stdout.writelines(f"{name}\n" for name in missing)
        return
    verdicts = []
    for name in names:
        verdicts.append(agrees(name))
        for threads in options.threads if options.time else ():
            for line in _timed(name, threads, options.rounds):
                print(line, flush=True)
    print(f"{sum(verdicts)} passed, {verdicts.count(False)} failed")
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
