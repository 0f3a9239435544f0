"""Probabilities of classes that exclude each other."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from whybox.errors import WhyboxError
from whybox.maths.gumbel import transition
from whybox.maths.information import information_flow
from whybox.maths.scores import centred_logs, constant_fidelity, fidelity, floor_of, or_none, unanswered
from whybox.maths.softmax import softmax
from whybox.outputs.numbers import beside
from whybox.outputs.probabilities import Probabilities
from whybox.tags import stored

SLIP = 0.5  # a class that keeps this share of its probability has only slipped behind a neighbour


@stored("classes")
@dataclass(frozen=True, kw_only=True)
class Classes(Probabilities):
    """The link is centred log-probabilities (for two classes, ± half the logit); hard labels have none."""

    answers_with, noun, exclusive = "classes", "class", True

    @classmethod
    def of(cls, names: list[Any], scores: np.ndarray) -> Self:
        return cls(names=names, hard=bool(np.isin(scores, (0, 1)).all()), floor=floor_of(scores))

    def deciding_at(self, threshold: object) -> Self:
        checked = super().deciding_at(threshold)
        if threshold is not None and len(self.names) != 2:
            raise WhyboxError(
                f"A threshold decides between two classes, and the model has {len(self.names)}. Leave it out."
            )
        return checked

    def decide(self, scores: np.ndarray) -> np.ndarray:
        if self.threshold is None:
            return scores.argmax(axis=-1)
        return (scores[..., 1] >= self.threshold).astype(np.intp)

    def decision(self, scores: np.ndarray) -> np.ndarray:
        return or_none(self.classes[self.decide(scores)], scores)

    def holds(self, scores: np.ndarray, position: int) -> np.ndarray:
        return (self.decide(scores) == position) & ~unanswered(scores)

    def lead(self, before: np.ndarray, scores: np.ndarray) -> np.ndarray:
        own = np.arange(len(self.names)) == self.decide(before)[..., None]
        return (scores * own).sum(axis=-1) - (scores * ~own).max(axis=-1)

    def firmness(self, before: np.ndarray, scores: np.ndarray, keeping: bool = False) -> np.ndarray:
        """In log-odds, which still tell edits apart where the model is sure."""
        own, logs = int(self.decide(before)), np.log(scores.clip(np.finfo(np.float32).tiny))
        cut = logit(self.threshold or 0.5) * (2 * own - 1)
        ahead = logs[..., own] - np.delete(logs, own, axis=-1).max(axis=-1) - cut
        left = logs[..., own] - np.log(SLIP * before[own])
        return (np.minimum if keeping else np.maximum)(ahead, left) if len(self.names) > 2 else ahead

    def margin(self, scores: np.ndarray, position: int) -> np.ndarray:
        if self.threshold is not None:
            return (scores[..., 1] - self.threshold) * (2 * position - 1)
        return scores[..., position] - np.delete(scores, position, axis=-1).max(axis=-1)

    @property
    def groups(self) -> np.ndarray:
        return self.classes

    def chances(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def group(self, scores: np.ndarray) -> np.ndarray:
        return self.decide(scores)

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

    def flow(self, shares: np.ndarray, answers: np.ndarray) -> float:
        return information_flow(shares, answers.mean(axis=1))

    def fidelity(self, predicted: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
        return fidelity(predicted, scores), constant_fidelity(scores)

    @property
    def shown(self) -> np.ndarray:
        return np.arange(int(len(self.names) == 2), len(self.names))

    def focus(self, before: np.ndarray, after: np.ndarray | None = None) -> np.ndarray:
        return np.ones(before.shape[:-1], dtype=np.intp) if len(self.names) == 2 else before.argmax(axis=-1)

    def opening(self, before: np.ndarray) -> str:
        decided, focus = int(self.decide(before)), int(self.focus(before))
        name, number = self.names[decided], beside(float(before[focus]), self.threshold, None)
        if self.threshold is None and decided == focus:
            return f"Class {name}, with probability {number}."
        side = f", {'at or above' if decided else 'under'} {self.threshold:.8g}" if self.threshold else ""
        return f"Class {name}: {self.subject(focus)} is {number}{side}."

    def verdict(self, scores: np.ndarray) -> str:
        return f"class {self.decision(scores)}"

    def caption(self, scores: np.ndarray) -> str:
        if np.isnan(scores).any():
            return "no answer"
        chance = scores[self.decide(scores)]
        return f"{self.decision(scores)} ({'>0.99' if 0.99 < chance < 1 else self.number(chance)})"
