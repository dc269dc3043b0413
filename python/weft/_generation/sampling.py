"""Picks a token from its logits."""

import math
import operator

import numpy as np
from numpy.typing import NDArray

from weft._errors import Error


class Sampler:
    def __init__(self, temperature: float, top_k: int, top_p: float, seed: int | None) -> None:
        if not 0 <= temperature < math.inf:
            raise ValueError(f"`temperature` must be 0 or more, but is {temperature}")
        if operator.index(top_k) < 0:
            raise ValueError(f"`top_k` must be 0 or more, but is {top_k}")
        if not 0 < top_p <= 1:
            raise ValueError(f"`top_p` must be over 0 and at most 1, but is {top_p}")
        self._temperature, self._top_k, self._top_p = temperature, top_k, top_p
        self._random = np.random.default_rng(seed)

    def pick(self, logits: NDArray[np.float32]) -> int:
        best = int(logits.argmax())
        if not math.isfinite(logits[best]):
            raise Error(f"the model's greatest logit is {logits[best]}, so no token can be picked")
        if self._temperature == 0:
            return best
        tokens = np.arange(len(logits))
        if 0 < self._top_k < len(logits):
            tokens = np.sort(np.argpartition(-logits, self._top_k)[: self._top_k])
        with np.errstate(over="ignore"):
            weights = np.exp((logits[tokens].astype(float) - logits[best]) / self._temperature)
        if self._top_p < 1:
            order = np.argsort(-weights)
            totals = weights[order].cumsum()
            kept = order[: np.searchsorted(totals, self._top_p * totals[-1]) + 1]
            tokens, weights = tokens[kept], weights[kept]
        return int(self._random.choice(tokens, p=weights / weights.sum()))
