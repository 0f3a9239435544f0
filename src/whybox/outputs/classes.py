"""Classes that exclude each other."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from whybox.maths.gumbel import transition
from whybox.maths.softmax import softmax
from whybox.metrics.scores import centred_logs, floor_of


@dataclass(frozen=True)
class Link:
    """Centred log-probabilities (for two classes, ± half the logit); for hard labels, probabilities."""

    hard: bool
    floor: float

    @classmethod
    def of(cls, scores: np.ndarray) -> "Link":
        return cls(bool(np.isin(scores, (0, 1)).all()), floor_of(scores))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return scores if self.hard else centred_logs(scores, self.floor)

    def inverse(self, linked: np.ndarray) -> np.ndarray:
        if not self.hard:
            return softmax(linked)
        kept = linked.clip(1e-6, None)
        return kept / kept.sum(axis=-1, keepdims=True)

    def moved(self, scores: np.ndarray, base: np.ndarray, shift: np.ndarray, observed: bool) -> np.ndarray:
        """The scores (rows × classes) once g moves from `base` by `shift` (rows × fits × classes)."""
        if self.hard and observed:
            # A label has no remainder to add, so it is abducted like any concept.
            chances = np.broadcast_to(self.inverse(base)[:, None], shift.shape)
            return transition(chances, self.inverse(base[:, None] + shift), scores.argmax(axis=1))
        start = (self(scores) if observed else base)[:, None]
        return (scores[:, None] + (self.inverse(start + shift) - self.inverse(start))).clip(0, 1)

    def widened(self, scores: np.ndarray, by: np.ndarray) -> np.ndarray:
        """Each class's probability when g moves by `by` for that class, and against it for the others."""
        if self.hard:
            return (scores + by).clip(0, 1)
        classes = scores.shape[1]
        odds = logit(scores.clip(self.floor, 1 - self.floor))
        return (scores + (expit(odds + by * classes / (classes - 1)) - expit(odds))).clip(0, 1)
