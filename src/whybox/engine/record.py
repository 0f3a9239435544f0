"""The record that an audit reads: each single change of some inputs, and the model's answer to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from whybox.core.candidates import Removable
from whybox.core.checks import Criterion, Figure, mean
from whybox.engine.engine import Answers, Engine, single_changes
from whybox.maths.patterns import claimed
from whybox.outputs import unscaled
from whybox.results import Finding

FEWEST_INPUTS = 50  # for a figure to be worth judging

Figures = Iterator[Figure | Finding]
"""What a check yields from a `Record`. A check that does not apply yields nothing."""


@dataclass(frozen=True, eq=False)
class Record:
    """Edit `i` sets the concept `concept[i]` of the input `row[i]` of `engine`, as `do[i]` says."""

    fit: Any  # a `Fit`. What it holds beyond that follows from `has_surrogate` and `is_discovered`
    whole: Engine  # of all the inputs that were read
    engine: Engine  # of those that were edited
    row: np.ndarray
    concept: np.ndarray
    do: np.ndarray
    answers: Answers | None  # None if no edit could be put to a model

    @classmethod
    def of(cls, fit: Any, whole: Engine, rows: np.ndarray) -> Self:
        """Make the edits of some `rows`. Parts and phrases are only removed, since an input lacks most."""
        engine = fit.engine(whole.query.take(rows), whole.model, whole.output.threshold)
        codes, sizes = engine.query.codes, fit.vocabulary.sizes
        row, value, do = single_changes(codes, sizes)
        concept = np.repeat(np.arange(len(sizes)), sizes)[value]
        measurable = np.array([engine.measurable(np.array([k])) for k in range(len(sizes))], bool)
        made = measurable[concept] | ~measurable.any()
        if isinstance(fit.concepts, Removable):
            made &= codes[row, concept] > 0
        answers = engine.answer(row[made], do[made], True, unscaled) if measurable.any() else None
        return cls(fit, whole, engine, row[made], concept[made], do[made], answers)

    @property
    def names(self) -> list[str]:
        return self.fit.vocabulary.names

    @property
    def has_surrogate(self) -> bool:
        """Does the fit have a graph, whose equations predict the score from the concepts?"""
        return self.whole.world.predicted is not None

    @property
    def is_discovered(self) -> bool:
        """Were the concepts chosen for their effect on the model? Then `fit.record` tells of that search."""
        return hasattr(self.fit, "record")

    @property
    def is_graded(self) -> bool:
        """Were they chosen to move a score by degrees, rather than to make up classes?"""
        return self.is_discovered and self.fit.concepts.graded

    @cached_property
    def claims(self) -> np.ndarray | None:
        """The class that each edit should give, or -1; None unless patterns of concepts make up classes."""
        if (
            not (self.is_discovered and self.answers)
            or self.is_graded
            or isinstance(self.fit.concepts, Removable)
        ):
            return None
        classes = claimed(self.engine.query.codes, self.fit.patterns, self.fit.pattern_classes)
        return classes[self.row, self.concept]

    @cached_property
    def classes(self) -> tuple[np.ndarray, np.ndarray]:
        """For each edit, the model's class before and after it."""
        group, before = self.engine.output.group, self.engine.before[self.row]
        return group(before), group(self.answers.on_edit if self.answers else before)

    def asked(self, at: np.ndarray | slice = np.s_[:]) -> tuple[Any, np.ndarray, np.ndarray]:
        """What `Concepts.edit` needs to make some of the edits: the real inputs, their codes, and the new."""
        row, old = self.row[at], self.engine.query.codes[self.row[at]]
        return self.engine.query.inputs.take(row), old, np.where(self.do[at] >= 0, self.do[at], old)

    def by_concept(self, values: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
        """Each concept's mean of a value for each edit; NaN for one that has no edit `among` these."""
        return np.array([mean(values[(self.concept == k) & among]) for k in range(len(self.names))])

    def about(self, concept: int) -> str:
        """How a message names a concept."""
        name, described = self.names[concept], self.fit.unnamed
        return f"{name} [{described[name]}]" if name in described else repr(name)

    def worst(self, criterion: Criterion, values: np.ndarray, overall: float | None = None) -> Figures:
        """The worst of the concepts' `values`; or the `overall` figure, blamed on that concept."""
        if not np.isnan(values).all():
            k = int(np.nanargmin(values) if criterion.good == "higher" else np.nanargmax(values))
            yield criterion(values[k] if overall is None else overall, self.names[k], about=self.about(k))
