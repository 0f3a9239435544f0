"""The patterns of concepts that a batch of questions may lead to, each with its chance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from whybox.maths.branches import first_of


@dataclass(frozen=True)
class Patterns:
    """A line for each pattern. Without a graph a question has one, and that is its own edit."""

    question: np.ndarray  # the position of the question that it answers
    codes: np.ndarray  # patterns × concepts
    weights: np.ndarray  # those of one question sum to 1
    is_own: np.ndarray  # whether only what the question sets has changed

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each question's patterns begin. They must be sorted by question."""
        return first_of(self.question)

    @cached_property
    def likeliest(self) -> np.ndarray:
        """The position of each question's likeliest pattern."""
        largest = np.maximum.reduceat(self.weights, self.starts)
        tied = np.flatnonzero(self.weights == largest[self.question])
        return tied[first_of(self.question[tied])]

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Each question's weighted mean of `values`, which are versions × patterns × classes."""
        return np.add.reduceat(self.weights[:, None] * values, self.starts, axis=1)

    def with_own_edits(self, own: np.ndarray) -> Self:
        """Append any question's `own` codes that are lacking, with no weight: a sentence shows them."""
        lacking = np.flatnonzero(np.bincount(self.question, self.is_own) == 0)
        return type(self)(
            np.append(self.question, lacking),
            np.vstack([self.codes, own[lacking]]),
            np.append(self.weights, np.zeros(len(lacking))),
            np.append(self.is_own, np.ones(len(lacking), bool)),
        )
