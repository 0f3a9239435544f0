"""Probabilities of classes that exclude each other."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

import numpy as np
from scipy.special import expit, logit

from whybox.errors import WhyboxError, unknown
from whybox.maths.gumbel import transition
from whybox.maths.information import information_flow
from whybox.maths.softmax import softmax
from whybox.metrics.scores import centred_logs, floor_of
from whybox.outputs.protocol import Output, Scale, unscaled
from whybox.tags import stored

SCALES = ("probability", "log-odds", "threshold")


@stored("classes")
@dataclass(frozen=True, kw_only=True)
class Classes(Output):
    """The link is centred log-probabilities (for two classes, ± half the logit); hard labels have none."""

    hard: bool
    floor: float  # probabilities are clipped here before a logarithm

    @classmethod
    def of(cls, classes: np.ndarray, scores: np.ndarray) -> Self:
        return cls(names=classes.tolist(), hard=bool(np.isin(scores, (0, 1)).all()), floor=floor_of(scores))

    def deciding_at(self, threshold: object) -> Self:
        if threshold is None:
            return self
        if not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
            raise WhyboxError(f"Expected threshold to be a probability between 0 and 1, got {threshold!r}.")
        if len(self.names) != 2:
            raise WhyboxError(
                f"A threshold decides between two classes, and the model has {len(self.names)}. Leave it out."
            )
        return replace(self, threshold=float(threshold))

    def decide(self, scores: np.ndarray) -> np.ndarray:
        if self.threshold is None:
            return scores.argmax(axis=-1)
        return (scores[..., 1] >= self.threshold).astype(np.intp)

    def lead(self, before: np.ndarray, scores: np.ndarray) -> np.ndarray:
        own = np.arange(len(self.names)) == self.decide(before)[..., None]
        return (scores * own).sum(axis=-1) - (scores * ~own).max(axis=-1)

    def focus(self, before: np.ndarray) -> np.ndarray:
        return np.ones(len(before), dtype=np.intp) if len(self.names) == 2 else before.argmax(axis=1)

    def link(self, scores: np.ndarray) -> np.ndarray:
        return scores if self.hard else centred_logs(scores, self.floor)

    def unlink(self, linked: np.ndarray) -> np.ndarray:
        if not self.hard:
            return softmax(linked)
        kept = linked.clip(1e-6, None)
        return kept / kept.sum(axis=-1, keepdims=True)

    def moved(self, scores: np.ndarray, base: np.ndarray, shift: np.ndarray, observed: bool) -> np.ndarray:
        if not (self.hard and observed):
            return super().moved(scores, base, shift, observed)
        # A label has no remainder to add, so it is abducted like any concept.
        chances = np.broadcast_to(self.unlink(base)[:, None], shift.shape)
        return transition(chances, self.unlink(base[:, None] + shift), scores.argmax(axis=1))

    def widened(self, scores: np.ndarray, by: np.ndarray) -> np.ndarray:
        if self.hard:
            return (scores + by).clip(0, 1)
        odds, count = self._log_odds(scores), len(self.names)
        return (scores + (expit(odds + by * count / (count - 1)) - expit(odds))).clip(0, 1)

    def scale(self, name: str) -> tuple[Scale, float]:
        if name not in SCALES:
            raise unknown("scale", name, SCALES)
        if name == "probability":
            return unscaled, 1.0
        if name == "threshold":
            return (lambda scores: np.eye(len(self.names))[self.decide(scores)]), 1.0
        if self.hard:
            raise WhyboxError("Hard labels have no log-odds. Use scale='probability'.")
        return self._log_odds, float(-2 * logit(self.floor))

    def flow(self, shares: np.ndarray, answers: np.ndarray) -> float:
        return information_flow(shares, answers.mean(axis=1))

    def _log_odds(self, scores: np.ndarray) -> np.ndarray:
        return logit(scores.clip(self.floor, 1 - self.floor))
