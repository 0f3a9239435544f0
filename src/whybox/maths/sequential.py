"""Tests of mean effects that hold whenever one stops asking. Effects are in shares of the answers' range.

The evidence against "no effect" is an e-value: a likelihood ratio, mixed over effects (Robbins, 1970).
Benjamini and Hochberg's procedure on e-values holds the false discovery rate under any stopping rule, and
however the tests depend on each other (Wang and Ramdas, 2022). Wald's (1945) test calls a concept idle.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp
from scipy.stats import false_discovery_control

from whybox.maths.magnitudes import COVERAGE

MATTERS, IDLE, UNDECIDED = "matters", "idle", "undecided"
LEVEL = 0.05  # of every test, and the false discovery rate among concepts
LEAST = 0.05  # the smallest effect that must not be missed
BETS = (0.45, 0.45, 0.1)  # on that effect either way, which is the hardest to show, and on any other
FINEST = 7  # an effect need not be known more closely than this many times over
FIRST_ROUND = 40  # inputs; of a concept that acts on a tenth of all, they then hardly miss every one
MOST_DRAWS = 10_000  # for one concept: what the finest estimate from coin tosses needs


class Estimate(NamedTuple):
    """A concept's mean effects, say on each class, and their variances."""

    mean: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(cls, mean: np.ndarray, square: np.ndarray, count: np.ndarray, noise: float) -> "Estimate":
        """From the moments of `count` draws. One wild draw is added, since a few may agree by chance."""
        return cls(mean, (square - mean**2 + min(3 * noise, 1) ** 2 / count) / count)

    @property
    def p_value(self) -> float:
        """The reciprocal of the mean e-value."""
        mean, variance, wider = self.mean, self.variance, self.variance + LEAST**2
        anywhere = mean**2 * LEAST**2 / (2 * variance * wider) - np.log(wider / variance) / 2
        logs = np.array([*(LEAST * (each - LEAST / 2) / variance for each in (mean, -mean)), anywhere])
        evidence = logsumexp(logs.reshape(3, -1).T, b=BETS) - np.log(mean.size) if mean.size else 0
        return float(np.exp(-max(evidence, 0)))

    @property
    def half_width(self) -> np.ndarray:
        """Of intervals that cover at all times together: the effects that the evidence does not reject."""
        ratio = 1 + self.variance / LEAST**2
        return np.sqrt(self.variance * ratio * np.log((1 + LEAST**2 / self.variance) / (1 - COVERAGE) ** 2))

    @property
    def is_idle(self) -> bool:
        odds = LEAST * (np.abs(self.mean) - LEAST / 2) / self.variance
        return bool(odds.size and odds.max() <= np.log(LEVEL))


def verdicts(estimates: Sequence[Estimate]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Each concept's verdict, its q-value, and whether it is worth more calls."""
    q_values, found, open_ = false_discovery_control([each.p_value for each in estimates]), [], []
    for each, q_value in zip(estimates, np.atleast_1d(q_values), strict=True):
        found.append(MATTERS if q_value <= LEVEL else IDLE if each.is_idle else UNDECIDED)
        enough = max(LEAST, np.abs(each.mean).max(initial=0) / FINEST) * (found[-1] == MATTERS)
        rough = (each.half_width > enough) & (each.variance > (LEAST / FINEST) ** 2)
        open_.append(found[-1] != IDLE and rough.any())
    return found, np.atleast_1d(q_values), np.array(open_, bool)


def next_round(drawn: int) -> int:
    """Rounds grow, so that there are few, and the last overshoots by a sixteenth at most."""
    return max(FIRST_ROUND, drawn // 16)
