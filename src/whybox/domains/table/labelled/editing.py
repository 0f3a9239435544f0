"""Labelled concepts of a table, edited by shifting the features that go with them, or by donors."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whybox.domains.table import Rows
from whybox.domains.table.labelled.donors import Donors, fit_donors
from whybox.domains.table.labelled.shifts import Shifts, fit_shifts
from whybox.maths.additive import Sample, one_hot
from whybox.maths.hashing import row_keys
from whybox.supervised.labels import Labels
from whybox.tags import stored


@stored("table-edits")
@dataclass(frozen=True)
class TableEdits:
    """All that is fitted for editing a table."""

    shifts: Shifts
    donors: list[Donors]


@dataclass(frozen=True)
class TableLabels(Labels):
    context: list[int]  # features
    edits: TableEdits

    @property
    def editable(self) -> np.ndarray:
        return np.ones(len(self.sizes), dtype=bool)

    @cached_property
    def visible(self) -> np.ndarray:
        return np.asarray(self._homes.any(axis=1))

    @property
    def shifted(self) -> np.ndarray:
        return ~self.exact & ~np.isin(np.arange(len(self.sizes)), [e.concept for e in self.edits.donors])

    @property
    def literal(self) -> np.ndarray:
        return self.exact

    def read(self, inputs: Rows) -> np.ndarray:
        codes = self.logits(inputs.values).argmax(axis=2)
        for column in self.columns:
            shown = inputs.values[:, [column.feature]] == column.cells
            codes[:, column.concept] = np.where(shown.any(axis=1), shown.argmax(axis=1), -1)
        return codes

    def locate(self, inputs: Rows, codes: np.ndarray, concept: int) -> list[Hashable]:
        return [self.encoding.features.name(at) for at in np.flatnonzero(self._homes[concept]).tolist()]

    def edit(self, inputs: Rows, current: np.ndarray, wanted: np.ndarray) -> Rows:
        features, old, keys = self.encoding.features, inputs.values, inputs.keys
        context = features.covariates(self.context, features.design(old)) if self.context else old[:, :0]
        new = self.edits.shifts.apply(features, old, current, wanted, context, keys)
        for column in self.columns:
            cells = column.cells[wanted[:, column.concept]]
            changed = (wanted[:, column.concept] != current[:, column.concept]) & ~np.isnan(cells)
            new[changed, column.feature] = cells[changed]
        rules = [each.concept for each in self.edits.donors]
        for donors in self.edits.donors:
            at = np.flatnonzero(wanted[:, donors.concept] != current[:, donors.concept])
            new[at] = donors.repair(features, self.logits, old[at], new[at], wanted[at], rules, keys[at])
        return inputs.edited(new)

    @cached_property
    def _homes(self) -> np.ndarray:
        """Concepts × features: those that each concept's edit may move."""
        homes = self.edits.shifts.depends.copy()
        for column in self.columns:
            homes[column.concept, column.feature] = True
        for donors in self.edits.donors:
            homes[donors.concept, donors.features] = True
        return homes


def fit_table_edits(
    concepts: Labels,
    values: np.ndarray,
    labels: np.ndarray,
    crossed: np.ndarray,
    sample: Sample,
    movable: np.ndarray,
    rng: np.random.Generator,
) -> TableEdits:
    """From the training rows' values, labels and cross-fitted logits, and those rows filled in.

    `movable` marks concepts × features: those that each concept's edit may move.
    """
    table, sizes = concepts.encoding.features, concepts.sizes
    evidence = np.array([_evidence(labels[:, k], sample, k) for k in range(len(sizes))]) * movable.any(axis=1)
    shifts = fit_shifts(table, values, sample, sizes, np.asarray(movable.any(axis=0)), evidence)
    shifts = replace(shifts, depends=shifts.depends & movable)
    # A category too rare to have a code cannot be written, so no donor may offer one.
    values = np.where((table.trait("kind") == "category") & (values < 0), np.nan, values)
    filled, covariates, found = sample.codes[: len(labels)], sample.context[: len(labels)], []

    def shifted(at: np.ndarray, like: np.ndarray) -> np.ndarray:
        return shifts.apply(table, values[at], filled[at], filled[like], covariates[at], row_keys(values[at]))

    for k in np.flatnonzero(evidence).tolist():
        setting = np.hstack([one_hot(np.delete(filled, k, axis=1), np.delete(sizes, k)), covariates])
        own = labels[:, k], crossed[:, k]
        found.append(fit_donors(k, concepts.logits, shifted, values, *own, setting, movable[k], rng))
    return TableEdits(shifts, [each for each in found if each is not None])


def _evidence(labels: np.ndarray, sample: Sample, concept: int) -> float:
    """Rows outside the commonest value are what informs a contrast: the share of them that is labelled."""
    real = np.bincount(labels[labels >= 0], minlength=1)
    filled = np.bincount(sample.codes[: len(labels), concept])
    return min((real.sum() - real.max()) / max(filled.sum() - filled.max(), 1), 1.0)
