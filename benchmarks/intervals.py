"""The ratio of two sides' times over rounds in which both took a turn, and how sure it is."""

import dataclasses
import math
import statistics
from collections.abc import Sequence

CONFIDENCE = 0.95
# With fewer, even the range of all the rounds holds the true median too seldom.
LEAST_ROUNDS = 6


@dataclasses.dataclass(frozen=True)
class Ratio:
    """The median of the rounds' ratios, with its confidence interval."""

    value: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return max(self.high / self.value, self.value / self.low) - 1

    def __str__(self) -> str:
        return f"{self.value:.2f}x ({self.low:.2f} to {self.high:.2f})"


def paired_ratio(over: Sequence[float], under: Sequence[float]) -> Ratio | None:
    """None if the rounds are too few, or do not pair up.

    Each round's ratio is above the true median with a chance of one half, whatever the noise is
    like. So the binomial distribution tells how many may be dropped from each end.
    """
    count = len(over)
    if count < LEAST_ROUNDS or count != len(under):
        return None
    ratios = sorted(a / b for a, b in zip(over, under, strict=True))
    dropped, outcomes = 0, 1
    while (outcomes := outcomes + math.comb(count, dropped + 1)) / 2**count <= (1 - CONFIDENCE) / 2:
        dropped += 1
    return Ratio(statistics.median(ratios), ratios[dropped], ratios[-1 - dropped])
