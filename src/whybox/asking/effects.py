"""Mean effects over rows, total and direct, with 90% intervals."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from whybox.asking.query import decide
from whybox.errors import WhyboxError, unknown
from whybox.scm.discrete.counterfactuals import Counterfactuals, Scale, unscaled
from whybox.scm.published.model import PublishedWhatIfs

SCALES = ("probability", "log-odds", "threshold")
KINDS = ("total", "direct")
ROWS_AT_ONCE = 2000
ROWS_FOR_SPREAD = 1000  # the bootstrap's spread needs fewer rows than the mean does
NORMAL_QUANTILE = 1.645


def scale_named(name: str, threshold: float | None, floor: float, hard: bool) -> tuple[Scale, float]:
    """The function of the scores whose mean is compared, and the largest effect that it allows."""
    name = str(name).casefold().replace("_", "-").replace(" ", "-")
    if name not in SCALES:
        raise unknown("scale", name, SCALES)
    if name == "probability":
        return unscaled, 1.0
    if name == "threshold":
        return (lambda scores: np.eye(scores.shape[-1])[decide(scores, threshold)]), 1.0
    if hard:
        raise WhyboxError("Hard labels have no log-odds. Use scale='probability'.")
    return (lambda scores: logit(scores.clip(floor, 1 - floor))), float(-2 * logit(floor))


@dataclass(frozen=True)
class Contrast:
    """Each of a concept's values against its `reference`, with the other concepts free or held."""

    engine: Counterfactuals | PublishedWhatIfs
    concept: int
    size: int
    reference: int
    scale: Scale

    @property
    def on_box(self) -> bool:
        return self.engine.measurable(np.array([self.concept]))

    def estimate(self, weights: np.ndarray, misread: float) -> np.ndarray:
        """The effect, lower and upper × kinds × values × classes. `weights` sum to 1."""
        mean, square, missed, count = 0.0, 0.0, 0.0, 1 / np.sum(weights**2)
        for rows, row, do in self._questions(np.arange(len(weights)), ROWS_AT_ONCE):
            answers = self.engine.answer(row, do, self.on_box, self.scale)
            each = self._against(answers.after)
            missed += np.sum(~answers.achieved) / (len(KINDS) * max(self.size - 1, 1) * len(weights))
            mean = mean + np.tensordot(weights[rows], each, 1)
            square = square + np.tensordot(weights[rows], each**2, 1)
        effect = np.asarray(mean)
        sampling = NORMAL_QUANTILE**2 * np.maximum(square - effect**2, 0) / max(count - 1, 1)
        if isinstance(self.engine, PublishedWhatIfs):
            return np.stack([effect, effect - np.sqrt(sampling), effect + np.sqrt(sampling)])
        fits, graphs = self._variations(self.engine, weights)
        fitting = self.engine.surrogate.quantile**2 * fits[:, :, 1:].var(axis=2, ddof=1)
        # A misread row is moved from the wrong place, and may be off by as much as the effect itself.
        reading = misread * (weights @ (self.engine.query.labels[:, self.concept] < 0)) * effect
        width, gaps = np.sqrt(sampling + fitting + reading**2), graphs - graphs[:, :, :1]
        # As far as the edits fail, the black box may understate the effect that the surrogate sees.
        gaps = np.concatenate([gaps, min(missed, 1) * (graphs[:, :, :1] - effect[:, :, None])], axis=2)
        return np.stack([effect, effect + gaps.min(axis=2) - width, effect + gaps.max(axis=2) + width])

    def _variations(self, engine: Counterfactuals, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        some = np.flatnonzero(weights)
        some = some[:: (len(some) - 1) // ROWS_FOR_SPREAD + 1]
        shares = weights / weights[some].sum()
        parts = [
            [
                np.tensordot(shares[rows], self._against(each), 1)
                for each in engine.variations(row, do, self.scale, self.on_box)
            ]
            for rows, row, do in self._questions(some, ROWS_AT_ONCE // 8)
        ]
        return np.sum([part[0] for part in parts], axis=0), np.sum([part[1] for part in parts], axis=0)

    def _questions(
        self, positions: np.ndarray, at_once: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        codes = self.engine.query.codes
        for start in range(0, len(positions), at_once):
            rows = positions[start : start + at_once]
            do = np.full((len(rows), len(KINDS), self.size, codes.shape[1]), -1, dtype=np.int8)
            do[:, KINDS.index("direct")] = codes[rows][:, None]
            do[..., self.concept] = np.arange(self.size)
            yield rows, np.repeat(rows, len(KINDS) * self.size), do.reshape(-1, codes.shape[1])

    def _against(self, answers: np.ndarray) -> np.ndarray:
        answers = answers.reshape(-1, len(KINDS), self.size, *answers.shape[1:])
        return answers - answers[:, :, [self.reference]]
