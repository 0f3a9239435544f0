"""All the concepts that live in a table's cells: rules, groups, labels, and columns that are concepts."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from whybox.core.concepts import Concepts
from whybox.core.declared import Concept
from whybox.domains.table.advice.recourse import recourse
from whybox.domains.table.cells import Cells, labels_of
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.editor import RowEditor
from whybox.domains.table.editing.following import Following, Held
from whybox.domains.table.editing.projection import project_onto_constraints
from whybox.domains.table.editing.shifts import Shifts
from whybox.domains.table.places import Columns
from whybox.domains.table.rows import Rows
from whybox.domains.table.rules.language import Term
from whybox.domains.table.rules.levels import Levels
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.results.recourse import Recourse
from whybox.supervised.labels import Labels
from whybox.tags import GIVEN, stored


@stored("table-concepts")
@dataclass(frozen=True)
class TableConcepts(Concepts[Rows]):
    """Rules and groups are read exactly. The other concepts are read by `labels`, and moved by `shifts`."""

    declared: list[Concept | None]  # what the user said of each concept, or its labels showed
    editor: RowEditor
    induced: list[int] = field(default_factory=list)  # the concepts whose rule was found from their labels
    shifts: Shifts | None = None  # without them, `labels` edits in its own way, and its rows are not mended
    labels: Labels | None = field(default=None, metadata=GIVEN)  # the fit keeps them, and puts them here

    @property
    def constraints(self) -> FittedConstraints:
        return self.editor.constraints

    @property
    def places(self) -> list[int]:
        """The concepts that are rules or groups."""
        return list(self.editor.readers)

    @cached_property
    def ruled(self) -> np.ndarray:
        return np.array([bool(move and move.reader) for move in self.editor.moves], dtype=bool)

    @property
    def sizes(self) -> np.ndarray:
        stated = [len(each.levels) if each and each.levels else 2 for each in self.declared]
        return self.labels.sizes if self.labels else np.array(stated, dtype=int)

    @cached_property
    def editable(self) -> np.ndarray:
        return self.ruled | (self.labels.editable if self.labels and not self.shifts else True)

    @cached_property
    def visible(self) -> np.ndarray:
        return ~self.shifted | self.shifts.depends.any(axis=1) if self.shifts else self.editable

    @cached_property
    def shifted(self) -> np.ndarray:
        return ~self.literal & np.array([bool(self.shifts and not move) for move in self.editor.moves], bool)

    @cached_property
    def literal(self) -> np.ndarray:
        return self.ruled | (self.labels.exact if self.labels and self.shifts else False)

    @cached_property
    def exact(self) -> np.ndarray:
        """The concepts that are never predicted. A rule found from labels may yet miss a new label."""
        induced = np.isin(np.arange(len(self.declared)), self.induced)
        return (self.ruled & ~induced) | (self.labels.exact if self.labels else False)

    def known(self, inputs: Rows, labels: np.ndarray) -> np.ndarray:
        """The labels, where -1 is none, with all that is read exactly."""
        labels = self.labels.known(inputs, labels) if self.labels else labels
        return self._with_rules(inputs, labels, [k for k in self.places if k not in self.induced])

    def read(self, inputs: Rows) -> np.ndarray:
        blank = np.zeros((len(inputs), len(self.declared)), np.int8)
        codes = self.labels.read(inputs) if self.labels and not self.ruled.all() else blank
        return self._with_rules(inputs, codes, self.places)

    def read_back(self, edited: Rows, wanted: np.ndarray) -> np.ndarray:
        codes = Labels.known(self.labels, edited, wanted) if self.labels else wanted
        return self._with_rules(edited, codes, self.places)

    def edit(self, inputs: Rows, current: np.ndarray, wanted: np.ndarray) -> Rows:
        """Labelled concepts move first, so that a rule has the last word on its own columns."""
        asked, labelled = current != wanted, np.where(self.ruled, current, wanted)
        if self.labels and (labelled != current).any():
            inputs = (self._edit_labels if self.shifts else self.labels.edit)(inputs, current, labelled)
        return _edit_by_donors(self.editor, inputs, wanted, asked)

    def locate(self, inputs: Rows, codes: np.ndarray, concept: int) -> list[Hashable]:
        if self.labels and not self.ruled[concept] and self.shifts is None:
            return self.labels.locate(inputs, codes, concept)
        followings = (each.get(concept) for each in (self.editor.followings, self._shifted_columns))
        return Columns(inputs, list(filter(None, followings)))

    def recourse(self, fit: Fit, engine: Engine, to: object, immutable: list[int], options: int) -> Recourse:
        return recourse(self.editor, fit, engine, to, immutable, options)

    def with_context(self, columns: Collection[str]) -> Self:
        """With more columns that no edit of these concepts may move."""
        constraints = replace(self.constraints, context=[*self.constraints.context, *columns])
        return replace(self, editor=replace(self.editor, constraints=constraints))

    def keep(self, order: Sequence[int]) -> Self:
        """These rules only, in this order."""
        editor = self.editor.with_moves([self.editor.moves[at] for at in order])
        return replace(self, declared=[self.declared[at] for at in order], editor=editor)

    def _edit_labels(self, real: Rows, current: np.ndarray, wanted: np.ndarray) -> Rows:
        """Shift, project, let columns follow, and borrow. Rules are held, unless that costs a label."""
        assert self.labels and self.shifts
        old, editor = real.cells(self.editor.kinds), self._label_editor
        moved = self.shifts.moved(self.labels, real, old, current, wanted)
        shifted = real.rewritten(old.put(moved), moved)

        def projected(hold: np.ndarray) -> Rows:
            held = [(reader, hold) for reader in self.editor.readers.values()]
            return shifted.rewritten(*project_onto_constraints(editor.constraints, old, old.put(moved), held))

        edited = loose = projected(np.zeros(len(real), dtype=bool))
        if (self._with_rules(loose, current, self.places) != current).any():
            asked, tight = current != wanted, projected(np.ones(len(real), dtype=bool))
            lost, missed = (((self.labels.read(e) != wanted) & asked).sum(axis=1) for e in (tight, loose))
            edited = projected(lost <= missed)
        cells, never = edited.cells(old), np.zeros(len(real), dtype=bool)
        held = [Held(reader, current[:, k], never) for k, reader in self.editor.readers.items()]
        for k, following in self._shifted_columns.items():
            if len(rows := np.flatnonzero(current[:, k] != wanted[:, k])):
                cells = following(old, cells, rows, held)
                edited = edited.rewritten(cells, following.columns)
        return _edit_by_donors(editor, edited, wanted, current != wanted)

    @cached_property
    def _shifted_columns(self) -> dict[int, Following]:
        """For each label, the columns that it shifts or is."""
        if not (self.labels and self.shifts):
            return {}
        name, found = self.labels.encoding.features.name, {}
        own = {each.concept: [str(name(each.feature))] for each in self.labels.columns}
        pinned = frozenset(names[0] for names in own.values())
        for k in np.flatnonzero(~self.ruled).tolist():
            moved = own.get(k, []) + [str(name(at)) for at in np.flatnonzero(self.shifts.depends[k]).tolist()]
            firm = frozenset([*self.constraints.context, *own.get(k, [])])
            found[k] = Following(self.constraints, moved, firm, pinned)
        return found

    @cached_property
    def _label_editor(self) -> RowEditor:
        """The editor with classifiers to read the labels, in which no column that is a concept gives way."""
        assert self.labels
        moves = [
            move and replace(move, reader=move.reader or ClassifierReader(self.labels, k))
            for k, move in enumerate(self.editor.moves)
        ]
        own = [str(self.labels.encoding.features.name(each.feature)) for each in self.labels.columns]
        return replace(self.with_context(own).editor, moves=moves)

    def _with_rules(self, inputs: Rows, codes: np.ndarray, places: list[int]) -> np.ndarray:
        codes, cells = codes.copy(), inputs.cells(self.editor.kinds)
        for k in places:
            codes[:, k] = (reader := self.editor.readers[k]).read(cells)
            if isinstance(reader, Levels) and (codes[:, k] < 0).any():
                raise reader.refusal(cells)
        return codes


def _edit_by_donors(editor: RowEditor, inputs: Rows, wanted: np.ndarray, asked: np.ndarray) -> Rows:
    cells = inputs.cells(editor.kinds)
    changed = editor.edit(cells, wanted, asked)
    return inputs.rewritten(cells.put(changed), changed) if changed else inputs


@dataclass(frozen=True)
class ClassifierReader:
    """Reads a labelled concept from cells, for the editor."""

    labels: Labels
    concept: int

    @property
    def columns(self) -> list[str]:
        return list(labels_of(self.labels.encoding.features.template))

    def read(self, cells: Cells) -> np.ndarray:
        return self._logits(cells).argmax(axis=1)

    def terms(self, cells: Cells) -> list[Term]:
        """How sure the classifier is."""
        return [Term(lambda rows: np.diff(np.sort(self._logits(rows)))[:, -1], self.columns, [])]

    def _logits(self, cells: Cells) -> np.ndarray:
        return self.labels.logits(self.labels.encoding.features.values(cells.to_frame()))[:, self.concept]
