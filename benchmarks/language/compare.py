"""Times a prompt, and decoding after a short and a long one, beside llama.cpp and GenAI."""

import argparse
import itertools
import json
import math
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection

import numpy as np
import onnx

from benchmarks import results
from benchmarks.language import bandwidth, files, sides
from benchmarks.results import WEFT, Json

_SHORT, _LONG = 256, 2048
_STEPS = 32
# After a turn, an engine's threads spin for a while.
_PAUSE_SECONDS = 0.3


def _serve(side: str, name: str, threads: int, requests: Connection) -> None:
    """Takes a prompt, or None to go on decoding. Gives milliseconds for each token."""
    generate = sides.SIDES[side](name, threads)
    tokens: Iterator[int] = iter(())
    while True:
        prompt = requests.recv()
        start = time.perf_counter()
        if prompt:
            del tokens
            tokens = generate(prompt)
        list(itertools.islice(tokens, 1 if prompt else _STEPS))
        seconds = time.perf_counter() - start
        time.sleep(_PAUSE_SECONDS)
        requests.send(1e3 * seconds / (len(prompt) if prompt else _STEPS))


def _time(name: str, threads: int, rounds: int) -> dict[str, dict[str, list[float]]]:
    """For each figure and each side, its rounds. Each side is in a process of its own."""
    context = multiprocessing.get_context("spawn")
    pipes, workers = {}, []
    for side in sides.SIDES:
        pipes[side], far = context.Pipe()
        workers.append(context.Process(target=_serve, args=(side, name, threads, far), daemon=True))
        workers[-1].start()
        far.close()
    random = np.random.default_rng(0)
    times: dict[str, dict[str, list[float]]] = {}

    def turns(figure: str | None, length: int | None, number: int = 0) -> None:
        prompt = length and random.integers(100, 40_000, length).tolist()
        for side in results.in_turn(list(pipes), number):
            pipes[side].send(prompt)
            ms = pipes[side].recv()
            if figure:
                times.setdefault(figure, {}).setdefault(side, []).append(ms)

    turns(None, _SHORT)
    turns(None, None)
    for number in range(rounds):
        turns(f"a prompt of {_SHORT}", _SHORT, number)
        turns(f"decoding after {_SHORT}", None, number)
    turns(f"a prompt of {_LONG}", _LONG)
    for number in range(rounds):
        turns(f"decoding after {_LONG}", None, number)
    for worker in workers:
        worker.terminate()
    return times


def _bytes_of_cache(name: str, length: int) -> int:
    config = json.loads((files.genai_folder(name) / "genai_config.json").read_text())
    decoder = config["model"]["decoder"]
    width = 2 if files.RECIPES[name].precision == "fp16" else 4
    heads = 2 * decoder["num_hidden_layers"] * decoder["num_key_value_heads"]
    return int(heads * decoder["head_size"] * length * width)


def _bytes_of_products(name: str) -> int:
    """The weights that each step reads whole, as a table of embeddings is not."""
    graph = onnx.load(files.genai_folder(name) / "model.onnx", load_external_data=False).graph
    read = {each for node in graph.node if "MatMul" in node.op_type for each in node.input}
    return sum(
        math.prod(weight.dims) * onnx.helper.tensor_dtype_to_np_dtype(weight.data_type).itemsize
        for weight in graph.initializer
        if weight.name in read
    )


def _start_up(name: str, threads: int) -> str:
    """The timed processes have filled the compile cache."""
    length = _SHORT if files.RECIPES[name].is_seeded else _LONG
    arguments = map(str, (files.genai_folder(name), threads, length))
    command = [sys.executable, "-P", "-m", "benchmarks.language.first_token", *arguments]
    seconds, peak = map(float, subprocess.check_output(command).split())
    weights = (files.genai_folder(name) / "model.onnx.data").stat().st_size
    held = (weights + _bytes_of_cache(name, length)) / 1e6
    return (
        f"  Weft's first token: {seconds:.2f} s. Its peak by {length} tokens: {peak:.0f} MB, "
        f"of which the weights and the cache are {held:.0f}"
    )


def _entries(name: str, threads: int, rounds: int) -> Iterator[Json]:
    subprocess.run([sys.executable, "-P", "-m", files.__name__, name], check=True)
    most = bandwidth.bytes_per_second(threads)
    print(f"{name}, in tokens a second. {threads} threads read {most / 1e9:.1f} GB a second")
    command = f"./dev bench --language {name}"
    for figure, by_side in _time(name, threads, rounds).items():
        summaries = {
            side: results.summarize(
                [
                    {"median_ms": ms, "command": command, "version": sides.version(side)}
                    for ms in its
                ]
            )
            for side, its in by_side.items()
        }
        entry = results.entry(f"{name}: {figure}", threads, summaries)
        entry |= {"size": 1, "unit": "token"}
        speeds = (f"{side} {1e3 / summaries[side]['median_ms']:.4g}" for side in sides.SIDES)
        line = f"  {figure}: {', '.join(speeds)}; {entry['speed_ratio']:.2f}x"
        if figure.startswith("decoding"):
            read = _bytes_of_products(name) + _bytes_of_cache(name, int(figure.split()[-1]))
            share = read / (summaries[WEFT]["median_ms"] / 1e3) / most
            summaries[WEFT]["counters"] = {"% of the measured bandwidth": 100 * share}
            line += f", {share:.0%} of the bandwidth"
        print(line, flush=True)
        yield entry
    print(_start_up(name, threads), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --language", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(files.RECIPES)}; default: all")
    parser.add_argument("--threads", type=results.positive, default=2)
    parser.add_argument("--rounds", type=int, choices=range(1, 8), default=5)
    parser.add_argument("--out", type=results.output_file, help="a file for the dashboard")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - files.RECIPES.keys():
        parser.error(f"there is no model {min(unknown)}")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    entries = [
        entry
        for name in arguments.names or files.RECIPES
        for entry in _entries(name, arguments.threads, arguments.rounds)
    ]
    if arguments.out:
        results.write(arguments.out, ["./dev", "bench", "--language", *sys.argv[1:]], entries)


if __name__ == "__main__":
    main()
