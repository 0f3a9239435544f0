"""Editing real inputs to show other concepts: a table by shifts and donors, or through an `Editor`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from whybox.asking.query import Query
from whybox.concepts.labels.columns import ConceptColumn
from whybox.concepts.labels.donors import Donors, fit_donors
from whybox.concepts.labels.shifts import Shifts, fit_shifts
from whybox.concepts.labels.teacher import Teacher
from whybox.data.concepts import Vocabulary
from whybox.data.frames import like, take, to_pandas
from whybox.errors import WhyboxError
from whybox.maths.additive import Sample, one_hot
from whybox.maths.hashing import row_keys
from whybox.modalities.table.features import DATE_PARTS, Features
from whybox.scm.inputs import Reader
from whybox.scm.training_rows import TrainingRows


@dataclass(frozen=True)
class TableEdits:
    """All that is fitted for editing a table."""

    shifts: Shifts
    donors: list[Donors]


@dataclass(frozen=True)
class Edited:
    """Edited inputs, in each of the forms that a caller may go on to ask for."""

    for_model: Callable[[], Any]
    for_user: Callable[[], Any]
    read: Callable[[np.ndarray], np.ndarray]  # the concepts that some of them show


@dataclass(frozen=True)
class TableEditor:
    reader: Reader
    teacher: Teacher
    columns: list[ConceptColumn]
    fitted: TableEdits

    @property
    def knows(self) -> np.ndarray:
        return np.ones(len(self.teacher.sizes), dtype=bool)

    @cached_property
    def visible(self) -> np.ndarray:
        """The concepts whose change alters a row."""
        visible = np.asarray(self.fitted.shifts.depends.any(axis=1))
        visible[[each.concept for each in self.columns] + [each.concept for each in self.fitted.donors]] = (
            True
        )
        return visible

    def __call__(self, query: Query, rows: np.ndarray, wanted: np.ndarray) -> Edited:
        table, source = self.reader.table, query.rows.source
        old, current, keys = query.rows.values[rows], query.codes[rows], query.keys[rows]
        new = self.fitted.shifts.apply(table, old, current, wanted, query.context[rows], keys)
        for column in self.columns:
            cells = column.cells[wanted[:, column.concept]]
            changed = (wanted[:, column.concept] != current[:, column.concept]) & ~np.isnan(cells)
            new[changed, column.feature] = cells[changed]
        rules, logits = [each.concept for each in self.fitted.donors], partial(_logits, table, self.teacher)
        for donors in self.fitted.donors:
            at = np.flatnonzero(wanted[:, donors.concept] != current[:, donors.concept])
            new[at] = donors.repair(table, logits, old[at], new[at], wanted[at], rules, keys[at])

        def read(at: np.ndarray) -> np.ndarray:
            codes = logits(new[at]).argmax(axis=2)
            for column in self.columns:
                shown = new[at, column.feature][:, None] == column.cells
                codes[:, column.concept] = np.where(shown.any(axis=1), shown.argmax(axis=1), -1)
            return codes

        def for_user() -> Any:
            frame = to_pandas(source)
            named = frame if self.reader.kind == "frame" else frame.set_axis(table.template.columns, axis=1)
            return like(table.written(named, rows, old, new).set_axis(frame.columns, axis=1), source)

        def for_model() -> Any:
            return self.reader.typed(table.written(query.rows.frame, rows, old, new), source)

        return Edited(for_model, for_user, read)


@dataclass(frozen=True)
class GivenEditor:
    """A user's `Editor`. `places` are the concepts' places among its own."""

    editor: Any
    vocabulary: Vocabulary
    places: list[int]
    reader: Reader
    concepts_of: Callable[[Any], np.ndarray]

    @property
    def knows(self) -> np.ndarray:
        return np.array(self.places) >= 0

    @property
    def visible(self) -> np.ndarray:
        return self.knows

    def __call__(self, query: Query, rows: np.ndarray, wanted: np.ndarray) -> Edited:
        edited = self.editor.edit(
            take(query.rows.source, rows), self._frame(query.codes[rows]), self._frame(wanted)
        )
        if not hasattr(edited, "__len__") or len(edited) != len(rows):
            raise WhyboxError(
                f"Expected the editor to return {len(rows):,} edited inputs, one for each given."
            )
        return Edited(
            lambda: self.reader.for_model(edited),
            lambda: edited,
            lambda at: self.concepts_of(take(edited, at)),
        )

    def _frame(self, codes: np.ndarray) -> pd.DataFrame:
        frame = self.vocabulary.decode(codes).loc[:, self.knows]
        own = getattr(self.editor, "concept_names_", None)
        return frame if own is None else frame.set_axis([own[at] for at in self.places if at >= 0], axis=1)


def _logits(table: Features, teacher: Teacher, values: np.ndarray) -> np.ndarray:
    return teacher.logits(table.design(values))


def fit_table_edits(
    data: TrainingRows, sample: Sample, teacher: Teacher, crossed: np.ndarray, rng: np.random.Generator
) -> TableEdits:
    """No edit moves the context, a date, or another concept's column."""
    table, columns, rows = data.reader.table, data.columns, data.train.rows
    labels, context = data.train.labels, data.train.context
    free = ~np.isin(table.trait("kind"), DATE_PARTS)
    free[[*data.context, *(each.feature for each in columns)]] = False
    evidence = np.array([_evidence(labels[:, k], sample, k) for k in range(labels.shape[1])])
    evidence[[each.concept for each in columns]] = 0
    shifts = fit_shifts(table, rows.values, sample, teacher.sizes, free, evidence)
    # A category too rare to have a code cannot be written, so no donor may offer one.
    values = np.where((table.trait("kind") == "category") & (rows.values < 0), np.nan, rows.values)
    filled, logits, found = sample.codes[: len(labels)], partial(_logits, table, teacher), []

    def shifted(at: np.ndarray, like: np.ndarray) -> np.ndarray:
        return shifts.apply(table, values[at], filled[at], filled[like], context[at], row_keys(values[at]))

    for k in np.flatnonzero(evidence).tolist():
        setting = np.hstack([one_hot(np.delete(filled, k, axis=1), np.delete(teacher.sizes, k)), context])
        found.append(fit_donors(k, logits, shifted, values, labels[:, k], crossed[:, k], setting, free, rng))
    return TableEdits(shifts, [each for each in found if each is not None])


def _evidence(labels: np.ndarray, sample: Sample, concept: int) -> float:
    """Rows outside the commonest value are what informs a contrast: the share of them that is labelled."""
    real = np.bincount(labels[labels >= 0], minlength=1)
    filled = np.bincount(sample.codes[: len(labels), concept])
    return min((real.sum() - real.max()) / max(filled.sum() - filled.max(), 1), 1.0)
