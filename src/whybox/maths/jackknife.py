"""Intervals for a figure of two independent samples, by leaving out one block of inputs at a time."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from whybox.maths.magnitudes import COVERAGE


def blocks_of(count: int, blocks: int) -> np.ndarray:
    """The block of each input. They are mixed, since a file's order is seldom random."""
    return np.random.default_rng(0).permutation(count) % blocks


def leaving_out(sums: np.ndarray) -> np.ndarray:
    """From the sums over each block: their total, and then the total less each block."""
    return np.concatenate([sums.sum(axis=0)[None], sums.sum(axis=0) - sums])


def interval(samples: np.ndarray, blocks: Sequence[int]) -> np.ndarray:
    """The figure, its lower end and its upper end. `samples` has it in the order of `leaving_out`.

    `blocks` counts those of the first sample and of the second. The ends are NaN if either has none.
    """
    parts = np.split(samples[1:], blocks[:1])
    spread = np.sqrt(sum(each.var(axis=0) * (len(each) - 1) for each in parts)) if min(blocks) else np.nan
    width = stdtrit(max(min(blocks) - 1, 1), (1 + COVERAGE) / 2) * spread
    return np.stack([samples[0], samples[0] - width, samples[0] + width])
