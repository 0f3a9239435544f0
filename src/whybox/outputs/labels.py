"""Labels that can hold together: a probability and a decision for each."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax

from whybox.maths.information import information_flow
from whybox.maths.scores import floor_of
from whybox.outputs.numbers import MOST_LISTED, few, listed
from whybox.outputs.probabilities import Probabilities
from whybox.tags import stored

MOST_GROUPS = 32


@stored("independent-labels")
@dataclass(frozen=True, kw_only=True, eq=False)
class IndependentLabels(Probabilities):
    """The link is each label's logit. A label holds above one half, or from the threshold up."""

    combinations: np.ndarray  # the commonest sets of labels in the fit, which are its groups
    answers_with, noun, logged_as = "labels", "label", "multilabel"

    @classmethod
    def of(cls, names: list[Any], scores: np.ndarray) -> Self:
        seen, counts = np.unique(scores > 0.5, axis=0, return_counts=True)
        floor = floor_of(np.column_stack([scores.ravel(), 1 - scores.ravel()]))
        common = seen[np.argsort(-counts, kind="stable")[:MOST_GROUPS]]
        return cls(names=names, hard=bool(np.isin(scores, (0, 1)).all()), floor=floor, combinations=common)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return scores > 0.5 if self.threshold is None else scores >= self.threshold

    def decision(self, scores: np.ndarray) -> np.ndarray:
        found = np.empty(scores.shape[:-1], dtype=object)
        for at in np.ndindex(found.shape):
            found[at] = self.classes[self.decide(scores[at])].tolist()
        return found[()]

    def differ(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return np.asarray(super().differ(before, after).any(axis=-1))

    def lead(self, before: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return (np.where(self.decide(before), 1, -1) * (scores - (self.threshold or 0.5))).min(axis=-1)

    def holds(self, scores: np.ndarray, position: int) -> np.ndarray:
        return self.decide(scores)[..., position]

    @property
    def groups(self) -> np.ndarray:
        return np.array([self._named(each) for each in self.combinations])

    def chances(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self._log_odds(scores) @ self.combinations.T, axis=-1)

    def link(self, scores: np.ndarray) -> np.ndarray:
        return scores if self.hard else self._log_odds(scores)

    def unlink(self, linked: np.ndarray) -> np.ndarray:
        return linked.clip(0, 1) if self.hard else expit(linked)

    def flow(self, shares: np.ndarray, answers: np.ndarray) -> float:
        """The sum of the flows to each label."""
        return sum(information_flow(shares, np.column_stack([1 - p, p])) for p in answers.mean(axis=1).T)

    def tabled(self, focus: np.ndarray) -> np.ndarray:
        return np.tile(self.shown, (len(focus), 1))

    def decision_on(self, scores: np.ndarray, column: np.ndarray) -> np.ndarray:
        return self.decide(scores)[np.arange(len(column)), column]

    def opening(self, before: np.ndarray) -> str:
        order, holds = np.argsort(-before, kind="stable"), self.decide(before)
        yes, no = (
            [f"{self.names[k]} ({self.number(before[k])})" for k in order if holds[k] == side]
            for side in (1, 0)
        )
        lacking = f"; not {listed(no[:MOST_LISTED], 'or')}" if no else ""
        return (f"Labelled {few(yes)}" if yes else "No label") + f"{lacking}."

    def verdict(self, scores: np.ndarray) -> str:
        return f"labelled {self.caption(scores)}" if self.decide(scores).any() else "without a label"

    def caption(self, scores: np.ndarray) -> str:
        return self._named(self.decide(scores))

    def _named(self, holds: np.ndarray) -> str:
        return listed([str(each) for each in self.classes[holds]] or ["no label"])
