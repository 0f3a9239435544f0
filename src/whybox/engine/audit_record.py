"""The record that an audit reads: each single change of some inputs, and the model's answer to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from whybox.core.candidates import Removable
from whybox.engine.engine import Answers, Engine, single_changes
from whybox.maths.patterns import claimed
from whybox.outputs import unscaled
from whybox.results import Check, Finding

FEWEST_INPUTS, FEWEST_EDITS = 50, 20  # for a figure to be worth judging
BINS = 6  # into which a check cuts a number, so that a few hundred inputs fill them

Results = Iterator[Check | Finding | dict[str, float]]
"""What a check yields from an `AuditRecord`. A dict holds figures that have no limit. NaN is left out."""

# A domain may measure this in a way of its own.
ACHIEVED = Check(
    "achieved", "edits-missed", "higher", 0.6, 0.2,
    "How many edited {noun}s show the value that was set?",
    "Only {figure} of the edits show the value that was set, fewest for {about}.",
    "Effects rest on the edits that did. Look at some that missed, for what they leave behind.",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class AuditRecord:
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
        made &= engine.possible(row, do)
        if isinstance(fit.concepts, Removable):
            made &= codes[row, concept] > 0
        answers = engine.answer(row[made], do[made], True, unscaled) if measurable.any() else None
        return cls(fit, whole, engine, row[made], concept[made], do[made], answers)

    @property
    def names(self) -> list[str]:
        return self.fit.vocabulary.names

    @property
    def scores(self) -> Any:
        """The model's own, of all the inputs; None without it. `whole.before` may be the surrogate's."""
        return self.whole.query.scores

    @property
    def has_surrogate(self) -> bool:
        """Does the fit have a graph, whose equations predict the score from the concepts?"""
        return self.whole.world.predicted is not None

    @property
    def accounts(self) -> bool:
        """Are the concepts meant to account for the score? Probes only ask whether something moves it."""
        return not self.fit.concepts.probes.all()

    @property
    def is_discovered(self) -> bool:
        """Were the concepts chosen for their effect on the model? Then `fit.record` tells of that search."""
        return hasattr(self.fit, "record")

    @property
    def is_graded(self) -> bool:
        """Were they chosen to move a score by degrees, rather than to make up classes?"""
        return self.is_discovered and self.fit.concepts.graded

    @cached_property
    def claims(self) -> Any:
        """The class that each edit should give, or -1; None unless patterns of concepts make up classes."""
        fit, codes, in_parts = self.fit, self.engine.query.codes, isinstance(self.fit.concepts, Removable)
        if self.is_discovered and self.answers and not (self.is_graded or in_parts):
            return claimed(codes, fit.patterns, fit.pattern_classes)[self.row, self.concept]
        return None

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

    def judge(
        self, check: Check, figure: float, concept: str | None = None, of: Any = None, **words: Any
    ) -> Check:
        """The check with its figure. `of` is the class or concept in its key, as in "changed[c1]".

        Its texts may hold {noun}, {figure}, the `words`, and {about} for the `concept`.
        """
        name = check.name if of is None else f"{check.name}[{of}]"
        check = replace(check, name=name, figure=float(figure), concept=concept)
        about = f"{concept} [{self.fit.unnamed[concept]}]" if concept in self.fit.unnamed else repr(concept)
        words = {"noun": self.fit.domain.noun, "figure": check.answer, "about": about} | words
        message, advice = ("", "") if check.verdict == "pass" else (check.message, check.advice)
        texts: dict[str, Any] = {"question": check.question, "message": message, "advice": advice}
        return replace(check, **{name: text.format(**words) for name, text in texts.items()})

    def worst(self, check: Check, values: np.ndarray, overall: float | None = None, **words: Any) -> Check:
        """Judge the worst of the concepts' `values`; or the `overall` figure, blamed on that concept."""
        if np.isnan(values).all():
            return check
        k = int(np.nanargmin(values) if check.good == "higher" else np.nanargmax(values))
        return self.judge(check, values[k] if overall is None else overall, self.names[k], **words)


def mean(values: np.ndarray) -> float:
    """NaN if there are none."""
    return float(values.mean()) if values.size else np.nan
