"""What the rest of whybox may assume of a model's answers. Scores have a column for each name, last."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

Scale = Callable[[np.ndarray], np.ndarray]


def unscaled(scores: np.ndarray) -> np.ndarray:
    return scores


@dataclass(frozen=True, kw_only=True)
class Output(ABC):
    names: list[Any]
    threshold: float | None = None
    bounds: ClassVar[tuple[float, float]] = (0.0, 1.0)

    @property
    def classes(self) -> np.ndarray:
        return np.array(self.names, dtype=object if len(set(map(type, self.names))) > 1 else None)

    @abstractmethod
    def deciding_at(self, threshold: object) -> Self:
        """The same output with a user's threshold, checked; None keeps its own."""

    @abstractmethod
    def decide(self, scores: np.ndarray) -> np.ndarray:
        """The position of each decision."""

    @abstractmethod
    def lead(self, before: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """How far the decision on `before` stays ahead in `scores`. Lower is nearer to another decision."""

    @abstractmethod
    def focus(self, before: np.ndarray) -> np.ndarray:
        """The column that each row's sentence speaks of."""

    @abstractmethod
    def link(self, scores: np.ndarray) -> np.ndarray:
        """The scores on the scale on which the concepts' effects add up."""

    @abstractmethod
    def unlink(self, linked: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def widened(self, scores: np.ndarray, by: np.ndarray) -> np.ndarray:
        """Each score when its own linked value moves by `by`: one end of an interval."""

    @abstractmethod
    def scale(self, name: str) -> tuple[Scale, float]:
        """The function of the scores whose mean an effect compares, and the largest effect that it allows."""

    @abstractmethod
    def flow(self, shares: np.ndarray, answers: np.ndarray) -> float:
        """The information flow, from each pattern's share and the answers: patterns × inputs × names."""

    def moved(self, scores: np.ndarray, base: np.ndarray, shift: np.ndarray, observed: bool) -> np.ndarray:
        """The scores once their linked prediction moves from `base` by `shift` (rows × fits × names)."""
        start = (self.link(scores) if observed else base)[:, None]
        return (scores[:, None] + (self.unlink(start + shift) - self.unlink(start))).clip(*self.bounds)
