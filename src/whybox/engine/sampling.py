"""Ask a model that samples about single edits: more often where it is in doubt, and pooling the answers."""

from collections.abc import Callable

import numpy as np

from whybox.core.domain import Inputs
from whybox.maths.shrinkage import shrunk

BASELINE = 2  # a real input is asked so many times as often as an edit, since all its edits share it
ROUNDS = 8  # in which the calls after the first third are dealt out
BORROWED = 2  # calls' worth of the variance that an edit takes from its input's, and that from all
FEWEST_AT_ONCE = 64  # calls, so that a service can answer them side by side


class Tally:
    """The calls made about each of some inputs. One that got no answer counts for nothing."""

    def __init__(self, call: Callable[[Inputs], np.ndarray], inputs: Inputs) -> None:
        self.call, self.inputs = call, inputs
        self.sums: np.ndarray = np.zeros((3, len(inputs), 1))  # of the answers' powers 0, 1 and 2

    def add(self, at: np.ndarray) -> "Tally":
        """Make one more call for each of these positions, which may repeat."""
        size = max(len(self.inputs), FEWEST_AT_ONCE)
        for some in np.split(at, range(size, len(at), size)):
            scores = self.call(self.inputs.take(some))
            self.sums = self.sums + np.zeros(scores.shape[1])
            np.add.at(
                self.sums.swapaxes(0, 1),
                some,
                np.nan_to_num(np.stack([1 + 0 * scores, scores, scores**2], 1)),
            )
        return self

    @property
    def calls(self) -> np.ndarray:
        return self.sums[0, :, 0]

    @property
    def mean(self) -> np.ndarray:
        return self.sums[1] / np.where(self.calls > 0, self.calls, np.nan)[:, None]

    def variance(self, row: np.ndarray, noise: float) -> np.ndarray:
        """Of one call, by column. A few calls may agree by chance, so edits of one `row` pool theirs."""
        own = np.nan_to_num(self.sums[2] - self.sums[1] * self.mean).clip(0)
        free, variance = (self.calls - 1).clip(0), np.square(np.asarray(noise))
        for group in (0 * row, row, np.arange(len(row))):
            squares = np.transpose([np.bincount(group, each)[group] for each in own.T])
            variance = (squares + BORROWED * variance) / (np.bincount(group, free)[group, None] + BORROWED)
        return np.asarray(variance)


def sampled(
    tally: Tally, before: np.ndarray, row: np.ndarray, kind: np.ndarray, samples: int, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mean answer to each edit and its standard error, for `samples` calls an edit on average.

    `before` is the answer to its real input, `row` tells those apart, and edits of one `kind` set the same.
    """
    count, first = len(row), min(max(samples // 3, 2), samples)
    at = np.tile(np.arange(count), first)
    for calls in [*np.diff(np.linspace(0, count * (samples - first), ROUNDS + 1).astype(int)), 0]:
        variance = (tally.add(at) if len(at) else tally).variance(row, noise)
        total, answered = variance.sum(axis=1), tally.calls > 0
        # The real input's own variance is not kept, and that of all its edits tells it better than one's.
        shared = np.bincount(row, total)[row] / np.bincount(row)[row] / (BASELINE * samples)
        changes, doubt = shrunk(
            np.nan_to_num(tally.mean - before), total / tally.calls.clip(1) + shared, kind
        )
        gains = answered * doubt**2 / (doubt + total)  # what one more call takes off the doubt
        at = np.resize(np.argsort(-gains, kind="stable")[: -(-count // 3)], calls)
    errors = np.sqrt(variance * (np.maximum(doubt, shared) / total)[:, None])
    return np.where(answered[:, None], before + changes, np.nan), errors
