"""Times networks under `torch.compile` on Weft, beside eager PyTorch and Inductor.

Run it as `./dev bench --torch`. Each side has a process of its own in each round, and is checked
against eager PyTorch. One compilation, with a dynamic batch, serves both batch sizes.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from benchmarks import host

NETWORKS = ("ResNet-18", "MiniLM")
SIDES = ("eager", "Inductor", "Inductor, frozen", "Weft", "Weft, frozen")
BATCHES = (2, 8)


def make_network(name: str) -> tuple[Any, Callable[[int], Any]]:
    """Gives the network, and a function from a batch size to an input."""
    import torch

    if name == "ResNet-18":
        import torchvision

        return torchvision.models.resnet18().eval(), lambda batch: torch.randn(batch, 3, 224, 224)
    import transformers

    transformers.logging.disable_progress_bar()
    encoder = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    return lambda ids: encoder(ids)[0], lambda batch: torch.randint(30000, (batch, 128))


def compile_for(side: str, network: Any) -> Any:
    import torch

    from weft._torch.backend import compile_graph

    is_frozen = side.endswith("frozen")
    if side.startswith("Weft"):
        return torch.compile(network, backend=compile_graph, options={"freeze": is_frozen})
    if side.startswith("Inductor"):
        import torch._inductor.config

        torch._inductor.config.freezing = is_frozen
        return torch.compile(network)
    return network


def measure(name: str, side: str, seconds: float) -> list[float]:
    """Gives the median milliseconds of a call at each batch size."""
    import torch

    torch.manual_seed(0)
    network, make_input = make_network(name)
    run, medians = compile_for(side, network), []
    with torch.no_grad():
        for batch in BATCHES:
            example = make_input(batch)
            torch._dynamo.maybe_mark_dynamic(example, 0)
            torch.testing.assert_close(run(example), network(example), rtol=1e-3, atol=1e-3)
            times: list[float] = []
            while sum(times) < seconds:
                began = time.perf_counter()
                run(example)
                times.append(time.perf_counter() - began)
            medians.append(statistics.median(times) * 1e3)
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --torch", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1.5)
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        name, side = arguments.one
        print(json.dumps(measure(name, side, arguments.seconds)))
        return
    command = [sys.executable, "-P", "-m", __spec__.name, f"--seconds={arguments.seconds}", "--one"]
    print(f"{host.describe()}\n\n| network, ms | {' | '.join(SIDES)} |\n|---|{'--:|' * len(SIDES)}")
    for name in NETWORKS:
        rounds = [
            {side: json.loads(subprocess.check_output([*command, name, side])) for side in SIDES}
            for _ in range(arguments.rounds)
        ]
        for i, batch in enumerate(BATCHES):
            cells = [f"{statistics.median(each[side][i] for each in rounds):.1f}" for side in SIDES]
            print(f"| {name}, batch {batch} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
