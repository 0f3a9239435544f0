"""What edited inputs are put to: the black box, or a fit's imitation of it."""

import math
import sys
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from whybox.blackbox.fingerprint import REPEATS
from whybox.core.domain import Inputs
from whybox.engine.memory import Memory
from whybox.engine.sampling import Tally
from whybox.maths.magnitudes import RELATIVE

SAMPLES = 16  # calls for one edit, unless the user says otherwise: they tell a chance to within an eighth
PRECISE = 0.01  # of the answers' range: an error that two decimals hardly show
BEYOND_NOISE = 3  # standard errors


class Model(NamedTuple):
    """An input that gets no answer, as when a language model refuses, has a row of NaN."""

    call: Callable[[Inputs], np.ndarray]  # once for each input
    measured_on: str
    is_another: bool = False  # than the fit's own, so that nothing which the fit learned of that holds
    noise: float = 0.0  # the standard deviation of its answers to one input
    span: float = 1.0  # the range of its answers
    most_samples: int = SAMPLES
    budget: int = sys.maxsize  # of calls, for a test that goes on until it is settled
    faults: Counter[str] | None = None  # why calls got no answer, if they may not. "" counts the rest
    memory: Memory | None = None

    @property
    def samples(self) -> int:
        """How many calls an answer is the mean of."""
        return min(math.ceil((self.noise / (PRECISE * self.span)) ** 2) or 1, self.most_samples)

    @property
    def error(self) -> float:
        """The standard error of such a mean, at most."""
        return self.noise / math.sqrt(self.samples)

    @property
    def once(self) -> "Model":
        """One call for each answer, which is enough for a mean over many inputs."""
        return self._replace(most_samples=1)

    @property
    def is_noisy(self) -> bool:
        return self.noise > PRECISE * self.span

    def ask(self, inputs: Inputs, times: int = 1) -> np.ndarray:
        """The answer to each input. If that is a mean, it is of `times` as many calls as usual."""
        if self.samples == 1 or not len(inputs):
            return self.call(inputs)
        return Tally(self.call, inputs).add(np.tile(np.arange(len(inputs)), times * self.samples)).mean

    def probed(self, inputs: Inputs, scores: np.ndarray) -> "Model":
        """With the noise that shows when inputs that got these `scores` are asked again."""
        tally, rows = Tally(self.call, inputs), np.arange(len(inputs))
        # A sampled label often comes twice, so that few inputs must be asked more often.
        tally.add(np.tile(rows, max(2 * REPEATS // len(rows), 1) if np.isin(scores, (0, 1)).all() else 1))
        squares = (tally.sums[2] - 2 * scores * tally.sums[1] + tally.sums[0] * scores**2) / 2
        noise = math.sqrt(max(np.nansum(squares, axis=0).max(), 0) / max(tally.calls.sum(), 1))
        return self._replace(noise=noise * (noise > RELATIVE * self.span))
