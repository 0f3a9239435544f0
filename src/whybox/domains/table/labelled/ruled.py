"""A table's named concepts together: rules beside labels, with every edit kept within the constraints."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from whybox.core.concepts import Concepts
from whybox.core.declared import Concept
from whybox.core.features import DATE_PARTS
from whybox.domains.table import Rows
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.labelled.binding import Binding
from whybox.domains.table.labelled.editing import TableLabels
from whybox.domains.table.rules.rules import Columns, Rules
from whybox.supervised.labels import Labels
from whybox.tags import stored


@stored("table-rules")
@dataclass(frozen=True)
class TableRules:
    """What was declared or found about a table's concepts and its rows. It owes nothing to the seed."""

    rules: Rules
    places: list[int]  # of each rule or group among all concepts
    induced: list[int]  # the concepts whose rule was found from their labels
    declared: list[Concept | None]  # for every concept

    @property
    def ruled(self) -> np.ndarray:
        return np.isin(np.arange(len(self.declared)), self.places)


@dataclass(frozen=True)
class RuledLabels(Concepts[Any]):
    labels: Labels
    table: TableRules

    @property
    def sizes(self) -> np.ndarray:
        return self.labels.sizes

    @cached_property
    def editable(self) -> np.ndarray:
        return self.labels.editable | self.table.ruled

    @cached_property
    def visible(self) -> np.ndarray:
        return self.labels.visible | self.table.ruled

    @cached_property
    def shifted(self) -> np.ndarray:
        return self.labels.shifted & ~self.table.ruled

    @cached_property
    def literal(self) -> np.ndarray:
        return self.labels.literal | self.table.ruled

    @cached_property
    def exact(self) -> np.ndarray:
        """The concepts that are never predicted. A rule found from labels may yet miss a new label."""
        return self.labels.exact | self._stated

    def known(self, inputs: Any, labels: np.ndarray) -> np.ndarray:
        known = self.labels.known(inputs, labels)
        return np.where(self._stated, self._ruled(inputs, known), known) if self._stated.any() else known

    def read(self, inputs: Rows) -> np.ndarray:
        if self.table.ruled.all():
            return self.table.rules.read(inputs)
        return self._ruled(inputs, self.labels.read(inputs))

    def outcome(self, edited: Any, wanted: np.ndarray) -> np.ndarray:
        return self._ruled(edited, Labels.known(self.labels, edited, wanted))

    def edit(self, inputs: Rows, current: np.ndarray, wanted: np.ndarray) -> Rows:
        """Labelled concepts move first, so that a rule has the last word on its own columns."""
        rules, places, edited = self.table.rules, self.table.places, inputs
        labelled = np.where(self.table.ruled, current, wanted)
        if (labelled != current).any():
            edited = self.labels.edit(inputs, current, labelled)
            if self._binding:
                edited = self._bound(self._binding, inputs, edited, current, wanted)
        return rules.edit(edited, current[:, places], wanted[:, places])

    def locate(self, inputs: Rows, codes: np.ndarray, concept: int) -> list[Hashable]:
        if concept in self.table.places:
            return self.table.rules.locate(inputs, codes, self.table.places.index(concept))
        own = [str(name) for name in self.labels.locate(inputs, codes, concept)]
        return Columns(inputs, self.table.rules.constraints if self._binding else FittedConstraints(), own)

    def _bound(
        self, bind: Binding, real: Rows, shifted: Rows, current: np.ndarray, wanted: np.ndarray
    ) -> Rows:
        """Shifted rows made possible. The rules are held, unless that would cost a label its new value."""
        rules, held = self.table.rules, (current == wanted)[:, self.table.places]
        old, new = (each.cells(rules.editor.kinds) for each in (real, shifted))
        loose = shifted.rewritten(*bind(old, new, np.zeros_like(held)))
        at = np.flatnonzero((held & (rules.read(loose) != rules.editor.read(old))).any(axis=1))
        if not len(at):
            return loose
        tight = shifted.take(at).rewritten(*bind(old.take(at), new.take(at), held[at]))
        asked = (current != wanted)[at] & ~self.table.ruled
        lost, missed = (
            ((self.labels.read(each) != wanted[at]) & asked).sum(axis=1) for each in (tight, loose.take(at))
        )
        held[at[lost > missed]] = False
        return shifted.rewritten(*bind(old, new, held))

    def _ruled(self, inputs: Rows, codes: np.ndarray) -> np.ndarray:
        codes = codes.copy()
        if self.table.places:
            codes[:, self.table.places] = self.table.rules.read(inputs)
        return codes

    @cached_property
    def _stated(self) -> np.ndarray:
        return self.table.ruled & ~np.isin(np.arange(len(self.sizes)), self.table.induced)

    @cached_property
    def _binding(self) -> Binding | None:
        """None for a user's editor, whose rows stand as it made them."""
        if not isinstance(self.labels, TableLabels):
            return None
        firm = [*self.labels.context, *(each.feature for each in self.labels.columns)]
        return Binding(self.table.rules.editor, {str(self.labels.encoding.features.name(at)) for at in firm})


def movable_features(labels: Labels, context: list[int], table: TableRules, texts: list[str]) -> np.ndarray:
    """Concepts × features that a shift may move: no date, nor what moves context, text or a concept."""
    features, constraints = labels.encoding.features, table.rules.constraints
    names = [str(features.name(at)) for at in range(len(features.features))]
    firm = {*texts, *(names[at] for at in (*context, *(each.feature for each in labels.columns)))}
    bound = set(constraints.columns)
    free = np.array([firm.isdisjoint(constraints.reach([n]) if n in bound else [n]) for n in names], bool)
    movable = np.outer(~labels.exact & ~table.ruled, free & ~np.isin(features.trait("kind"), DATE_PARTS))
    for concept, declared in enumerate(table.declared):
        if declared and declared.change:
            own = {name for block in constraints.blocks(declared.change) for name in block}
            movable[concept] &= np.array([own.issuperset(constraints.sources([n])) for n in names], bool)
    return movable
