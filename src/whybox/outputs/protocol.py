"""What the rest of whybox may assume of a model's answers. Scores have a column for each name, last."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np

from whybox.blackbox.reading import label_key
from whybox.errors import WhyboxError, unknown
from whybox.outputs.numbers import score, signed

Scale = Callable[[np.ndarray], np.ndarray]


def unscaled(scores: np.ndarray) -> np.ndarray:
    return scores


@dataclass(frozen=True, kw_only=True)
class Output(ABC):
    """The defaults are those of probabilities."""

    names: list[Any]
    threshold: float | None = None
    answers_with: ClassVar[str]
    noun: ClassVar[str]  # what goes before a name: "class bad"
    logged_as: ClassVar[str | None] = None  # the `output_kind` by which logged scores are read
    exclusive: ClassVar[bool] = False  # do a row's scores sum to 1?
    bounds: ClassVar[tuple[float, float]] = (0.0, 1.0)

    @classmethod
    @abstractmethod
    def of(cls, names: list[Any], scores: np.ndarray) -> Self: ...

    @property
    def classes(self) -> np.ndarray:
        return as_array(self.names)

    @property
    def span(self) -> tuple[float, float]:
        """The range over which scores are drawn, and which an interval fills if nothing is known."""
        return self.bounds

    # Decisions

    def deciding_at(self, threshold: object) -> Self:
        """The same output with this threshold, checked; None keeps its own."""
        if threshold is None:
            return self
        if not isinstance(threshold, Real) or not self.bounds[0] < float(threshold) < self.bounds[1]:
            expected = "a probability between 0 and 1" if self.bounds[1] == 1 else "a number"
            raise WhyboxError(f"Expected threshold to be {expected}, got {threshold!r}.")
        return replace(self, threshold=float(threshold))

    @abstractmethod
    def decide(self, scores: np.ndarray) -> np.ndarray:
        """The position of each decision; for labels, whether each label holds."""

    @abstractmethod
    def decision(self, scores: np.ndarray) -> np.ndarray:
        """Each decision, as the user would name it."""

    def differ(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return self.decide(before) != self.decide(after)

    @abstractmethod
    def lead(self, before: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """How far the decision on `before` stays ahead in `scores`. Lower is nearer to another decision."""

    def firmness(self, before: np.ndarray, scores: np.ndarray, keeping: bool = False) -> np.ndarray:
        """The lead of one input, by which its edits are ranked: negative once the decision has turned.

        A slip behind a neighbouring class is no turn. With `keeping`, a lead at a far lower score is none.
        """
        return self.lead(before, scores)

    def position(self, decision: object) -> int:
        """The place of a decision that a user names, for `holds` and `support`."""
        return position_in(self.noun, decision, self.names)

    def holds(self, scores: np.ndarray, position: int) -> np.ndarray:
        return self.decide(scores) == position

    def support(self, scores: np.ndarray, position: int) -> np.ndarray:
        """A number that rises toward that decision."""
        return scores[..., position]

    def margin(self, scores: np.ndarray, position: int) -> np.ndarray:
        """How far the scores lie within that decision: 0 where it turns, and negative beyond."""
        return self.support(scores, position) - (self.threshold or 0.5)

    # Groups: a few classes of answers, by which discovered concepts are seeded and audited

    @property
    @abstractmethod
    def groups(self) -> np.ndarray:
        """Their names."""

    @abstractmethod
    def chances(self, scores: np.ndarray) -> np.ndarray:
        """A probability for each group."""

    def group(self, scores: np.ndarray) -> np.ndarray:
        return self.chances(scores).argmax(axis=-1)

    # Arithmetic

    @abstractmethod
    def link(self, scores: np.ndarray) -> np.ndarray:
        """The scores on the scale on which the concepts' effects add up."""

    @abstractmethod
    def unlink(self, linked: np.ndarray) -> np.ndarray: ...

    def moved(self, scores: np.ndarray, base: np.ndarray, shift: np.ndarray, observed: bool) -> np.ndarray:
        """The scores once their linked prediction moves from `base` by `shift` (rows × fits × names)."""
        start = (self.link(scores) if observed else base)[:, None]
        return (scores[:, None] + (self.unlink(start + shift) - self.unlink(start))).clip(*self.bounds)

    def widened(self, scores: np.ndarray, by: np.ndarray) -> np.ndarray:
        """Each score when its own linked value moves by `by`: one end of an interval."""
        return self.moved(scores, scores, by[:, None], observed=True)[:, 0]

    @abstractmethod
    def scale(self, name: str) -> tuple[Scale, float]:
        """The function of the scores whose mean an effect compares, and the largest effect that it allows."""

    @abstractmethod
    def flow(self, shares: np.ndarray, answers: np.ndarray) -> float:
        """The information flow, from each pattern's share and the answers: patterns × inputs × names."""

    def fidelity(self, predicted: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
        """1 less the mean absolute error as a share of the span; and the same for the best constant."""
        errors = (np.abs(each - scores).mean() for each in (predicted, np.median(scores, axis=0)))
        own, constant = (float(1 - each / (self.span[1] - self.span[0])) for each in errors)
        return own, constant

    # Words

    @property
    def decimals(self) -> int | None:
        """Those with which a score is written; None for a probability."""
        return None

    def number(self, value: float) -> str:
        return score(float(value), self.decimals)

    def change(self, value: float, sign: bool = True) -> str:
        """A change of a score, or without `sign` its size."""
        return signed(float(value), self.decimals).lstrip("" if sign else "+−")

    def subject(self, column: int) -> str:
        return f"the probability of {self.names[column]}"

    def on_scale(self, name: Any, scale: str) -> str:
        """What an effect on this class, on this scale, is an effect on."""
        words = {"log-odds": f"the log-odds of {name}", "threshold": f"the share that is given {name}"}
        return words.get(scale, self.subject(self.names.index(name)))

    @property
    def shown(self) -> np.ndarray:
        """The columns that a reader needs: of two classes, the second says all."""
        return np.arange(len(self.names))

    def focus(self, before: np.ndarray, after: np.ndarray | None = None) -> np.ndarray:
        """The column that is spoken of for each row, or for its change to `after`."""
        return (before if after is None else np.abs(after - before)).argmax(axis=-1)

    def tabled(self, focus: np.ndarray) -> np.ndarray:
        """Rows × the columns that a frame of explanations lists."""
        return focus[:, None]

    def decision_on(self, scores: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Each row's decision, as far as it bears on that column."""
        return self.decision(scores)

    @abstractmethod
    def opening(self, before: np.ndarray) -> str:
        """The first sentence about one input."""

    @abstractmethod
    def verdict(self, scores: np.ndarray) -> str:
        """One input's decision, to follow "it would be"; empty if nothing is decided."""

    @abstractmethod
    def caption(self, scores: np.ndarray) -> str:
        """One input's answer, short enough to stand under a picture."""


def as_array(names: list[Any]) -> np.ndarray:
    return np.array(names, dtype=object if len(set(map(type, names))) > 1 else None)


def position_in(noun: str, name: object, names: list[Any]) -> int:
    for spelled in (label_key, lambda each: label_key(each).strip().casefold()):
        if spelled(name) in (known := list(map(spelled, names))):
            return known.index(spelled(name))
    raise unknown(noun, name, names)
