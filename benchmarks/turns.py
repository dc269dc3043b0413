"""Has the sides of a comparison take short turns, until their ratio is known well enough."""

import statistics
import time
from collections.abc import Callable, Collection, Mapping

from benchmarks import intervals
from benchmarks.results import WEFT, in_turn

WANTED_MARGIN = 0.05
MOST_ROUNDS = 40
# Engines' threads spin for a while after a call, and must not take the next turn's cores.
_PAUSE_SECONDS = 0.08

Times = dict[str, list[float]]


def median_ms(call: Callable[[], object], seconds: float) -> float:
    """One turn, which makes at least one call."""
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while (start := time.perf_counter()) < deadline or not times:
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def take_turns(
    sides: Mapping[str, Callable[[], float]], peers: Collection[str], most: int, threads: int
) -> Times:
    """Each side's time in each round. Weft's ratio to the fastest of `peers` decides how many.

    Sides that are no peers are other forms of Weft, whose ratios to it must be as sure.
    """
    times: Times = {name: [] for name in sides}
    for number in range(most):
        for name in in_turn(list(sides), number):
            times[name].append(sides[name]())
            time.sleep(_PAUSE_SECONDS if threads > 1 else 0)
        fastest = min(peers, key=lambda name: statistics.median(times[name]))
        ratios = [
            intervals.paired_ratio(times[name], times.get(WEFT, times[name]))
            for name in sides
            if name == fastest or name not in peers
        ]
        if all(ratio and ratio.margin <= WANTED_MARGIN for ratio in ratios):
            break
    return times


def describe_ratio(over: list[float], under: list[float]) -> str:
    ratio = intervals.paired_ratio(over, under)
    plain = statistics.median(over) / statistics.median(under)
    return str(ratio) if ratio else f"{plain:.2f}x (too few rounds for an interval)"
