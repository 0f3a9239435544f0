"""What a causal model must provide: abduct each input's noise, act on its concepts, predict its scores.

A question is a position in a query (`row`) and an intervention (`do`): a code for each concept that is set,
and -1 for the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from whybox.engine.query import Query
from whybox.errors import WhyboxError
from whybox.outputs import Output, Scale
from whybox.tags import stored


@dataclass(frozen=True)
class Outcomes:
    """For each distinct question, the patterns of concepts that it may lead to: its branches, end to end."""

    counts: np.ndarray  # questions
    changes: np.ndarray  # branches × concepts: the new code, or -1
    weights: np.ndarray  # branches
    shifts: np.ndarray  # branches × classes: what `predict` needs to give each branch's scores
    low: np.ndarray  # questions × classes: how far the mean linked score may lie below its estimate
    high: np.ndarray
    mediator: np.ndarray  # questions: of the concepts that change in turn, the one that moves the score most
    proportion_mediated: np.ndarray  # questions: the share of the score's movement that is due to all those

    @classmethod
    def certain(cls, changes: np.ndarray, shifts: np.ndarray) -> tuple["Outcomes", np.ndarray]:
        """One branch for each question, and no doubt about it."""
        one, zero = np.ones(len(changes), dtype=int), np.zeros_like(shifts)
        return cls(one, changes, 1.0 * one, shifts, zero, zero, 0 * one, 0.0 * one), np.arange(len(one))


class Contrast(NamedTuple):
    """A concept's mean effect, kinds × values × classes, with what a causal model needs to doubt it."""

    concept: int
    effect: np.ndarray
    sampling: np.ndarray  # the squared half-width of its interval from the choice of inputs alone
    weights: np.ndarray  # of the query's inputs; they sum to 1
    missed: float  # the share of edits that did not show their concept
    on_model: bool
    located: bool  # was it measured by edits of what a reader finds in a text?
    scale: Scale
    mean: Callable[[Callable[[np.ndarray, np.ndarray], np.ndarray], np.ndarray, int], np.ndarray]
    """The same contrast of another function of (row, do), under other weights, for so many rows at once."""


@dataclass(frozen=True)
class Counterfactuals(ABC):
    """A causal model that has abducted the inputs of one query."""

    query: Query
    output: Output

    @property
    @abstractmethod
    def predicted(self) -> np.ndarray | None:
        """The scores from the concepts alone; None if this model says nothing of the scores."""

    @property
    def before(self) -> np.ndarray:
        before = self.predicted if self.query.scores is None else self.query.scores
        if before is None:
            raise WhyboxError("These concepts are explained by calling the model. Pass it to wb.load.")
        return before

    @abstractmethod
    def act(self, row: np.ndarray, do: np.ndarray, intervals: bool) -> tuple[Outcomes, np.ndarray]:
        """The outcomes, and each question's place among them."""

    @abstractmethod
    def predict(self, row: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """The scores of some branches, without a call to the black box."""

    def doubt(self, contrast: Contrast) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What the fit adds to an effect's interval: a squared half-width, and a gap below and above."""
        return 0 * contrast.effect, 0 * contrast.effect, 0 * contrast.effect


@dataclass(frozen=True)
class WithoutSurrogate(Counterfactuals):
    """How the concepts follow each other, without what the fit learned of another model's scores."""

    world: Counterfactuals
    predicted = None

    def act(self, row: np.ndarray, do: np.ndarray, intervals: bool) -> tuple[Outcomes, np.ndarray]:
        found, places = self.world.act(row, do, False)
        return replace(
            found, low=0 * found.low, high=0 * found.high, proportion_mediated=0 * found.proportion_mediated
        ), places

    def predict(self, row: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        raise another_model("An answer that no edit can measure")


def another_model(what: str) -> WhyboxError:
    return WhyboxError(
        f"{what} rests on what the fit learned of its own model, and this one answers differently. Pass the "
        "model that was explained, or fit again. To see what changed between the two, use compare."
    )


class CausalModel(ABC):
    kinds: ClassVar[tuple[str, ...]] = ("total", "direct")  # of effect
    edits: ClassVar[bool] = True  # are its what-ifs put to the black box?

    @property
    def needs_scores(self) -> bool:
        """Does it read an input's own score, even to tell its concepts?"""
        return False

    def reached(self, concepts: np.ndarray) -> np.ndarray:
        """For each mask over the concepts, those and their descendants."""
        return concepts

    @abstractmethod
    def abduct(self, query: Query, output: Output) -> Counterfactuals: ...


@stored("unconnected")
@dataclass(frozen=True)
class Unconnected(CausalModel):
    """Concepts that do not cause each other, and whose effect only the model can tell."""

    kinds = ("total",)

    def abduct(self, query: Query, output: Output) -> Counterfactuals:
        return _Held(query, output)


class _Held(Counterfactuals):
    predicted = None

    def act(self, row: np.ndarray, do: np.ndarray, intervals: bool) -> tuple[Outcomes, np.ndarray]:
        return Outcomes.certain(do, self.before[row])

    def predict(self, row: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        raise WhyboxError("These concepts are explained by calling the model. Pass it to wb.load.")
