"""The pieces of one row: the words of its texts, and columns that take the values of real rows."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.core.domain import Piece
from whybox.core.segments import Gap, Segments
from whybox.core.views import View
from whybox.domains.table.association import related_columns
from whybox.domains.table.cells import Cells, scattered
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.editor import RowEditor
from whybox.domains.table.rows import Rows
from whybox.domains.table.text_column import TextColumn
from whybox.domains.text.words import Words
from whybox.engine.pieces import COARSE

DONORS = 16  # the nearest rows with another decision, among which each family chooses


@dataclass(frozen=True, eq=False)
class Borrowing:
    """Blocks of tied columns, family by family. Each family has one donor."""

    among: Cells
    editor: RowEditor
    blocks: list[list[str]]
    families: np.ndarray  # of each block
    donors: np.ndarray  # for each block

    @classmethod
    def of(cls, row: Rows, among: Rows, constraints: FittedConstraints, texts: Any, gap: Gap) -> Self | None:
        """A family's donor is the nearest whose values turn the decision, or else the strongest.

        Where nothing is decided, it is the one with the middling effect among a few rows from all over.
        """
        cells, design = Cells.of(among.frame), among.original.features.design
        names = [name for name in cells.plain if cells.labels[name] not in texts]
        family = {name: at for at, each in enumerate(related_columns(cells, names)) for name in each}
        blocks = sorted((e for e in constraints.blocks(names) if e[0] in family), key=lambda e: family[e[0]])
        if not blocks:
            return None
        families = np.unique([family[each[0]] for each in blocks], return_inverse=True)[1]
        found = cls(cells, RowEditor(constraints, [], [], pd.DataFrame(), None), blocks, families, families)
        own = np.unique(families)[:, None] == families

        def gaps(donors: np.ndarray, sets: np.ndarray) -> np.ndarray:
            """Sets × donors."""
            each, gone = np.tile(donors, len(sets)), sets.repeat(len(donors), axis=0)
            edited = replace(found, donors=each[:, None]).edited(row.take(0 * each), gone)
            return gap(edited).reshape(len(sets), -1)

        if gap(row)[0] <= 0:
            donors = scattered(len(among), DONORS)
            return replace(found, donors=donors[gaps(donors, own).argsort()[:, len(donors) // 2]][families])
        nearest, tried = np.abs(design(among.values) - design(row.values)).sum(axis=1).argsort(), np.zeros(0)
        nearest = nearest[: COARSE * DONORS if texts else None]  # a model of texts is slow
        while np.sum(tried < 0) < DONORS and len(more := nearest[len(tried) : 4 * len(tried) + DONORS]):
            tried = np.r_[tried, gaps(more, own.any(axis=0, keepdims=True))[0]]
        donors = nearest[np.argsort(tried.clip(0), kind="stable")[:DONORS]]
        return replace(found, donors=donors[gaps(donors, own).clip(0).argmin(axis=1)][families])

    def edited(self, rows: Rows, gone: np.ndarray) -> Rows:
        """With followers. Where a block still breaks a constraint, its family goes too; or else none does."""
        old, donors = rows.cells(self.among), np.broadcast_to(self.donors, gone.shape)
        for otherwise in (gone @ (self.families[:, None] == self.families), gone & False, gone):
            values = {
                name: np.where(gone[:, k], self.among[name][donors[:, k]], old[name])
                for k in np.flatnonzero(gone.any(axis=0))
                for name in self.blocks[k]
            }
            new = self.editor.follow(old, old.put(values), list(chain(*self.blocks)), ())[0]
            moved = [name for name in self.among.plain if new.differs(old, [name]).any()]
            if (possible := self.editor.constraints.kept(new, old, moved)).all():
                break
            gone = np.where(possible[:, None], gone, otherwise)
        return rows.rewritten(new, moved)


class RowPieces(Segments[Rows]):
    def __init__(self, row: Rows, texts: list[Hashable], cells: Borrowing | None = None) -> None:
        self.row, self.cells = row, cells
        self.texts = {n: e for n in texts if (e := Words.of(TextColumn(n).view(row).strings[0])).spans}
        blocks, families = (cells.blocks, cells.families) if cells else ([], np.zeros(0))
        self.descriptions = [f"{name}: {e}" for name, words in self.texts.items() for e in words.descriptions]
        self.descriptions += map(", ".join, blocks)
        self.shares = np.ones(len(self.descriptions)) / len(self.descriptions)
        joints = [np.r_[np.inf, each.joints] for each in self.texts.values()]
        self.joints = np.concatenate([*joints, np.where(np.diff(families, prepend=-1), np.inf, 0)])[1:]
        self.queries = Words.queries + 2 * COARSE * len(blocks)
        self.promise = np.concatenate([*(e.promise for e in self.texts.values()), np.ones(len(blocks))])

    @cached_property
    def controlled(self) -> np.ndarray:
        return np.arange(len(self.shares)) < sum(len(each.spans) for each in self.texts.values())

    def without(self, inputs: Rows, gone: np.ndarray) -> Rows:
        return self._edited(inputs, gone, Words.without)

    def alone(self, inputs: Rows, current: np.ndarray, kept: np.ndarray) -> Rows:
        return self._edited(inputs, ~kept, lambda words, texts, gone: words.alone(texts, gone, ~gone))

    def place(self, marked: np.ndarray) -> dict[Hashable, Any]:
        """Each column with its spans, or with None if it is no text. Those that only follow are left out."""
        found: dict[Hashable, Any] = {
            n: each.place(own) for n, each, own in self._fields(marked) if own.any()
        }
        if self.cells:
            own = marked[~self.controlled]
            changed = self.row.places(self.row.differences(self.cells.edited(self.row, own[None])))
            chosen = {name for k in np.flatnonzero(own) for name in self.cells.blocks[k]}
            found |= {name: None for name in changed if str(name) in chosen}
        return found

    def named(self, marked: np.ndarray) -> list[str]:
        label, names = self.row.dictionary.label, []
        for name, words, own in self._fields(marked):
            names += [*(quoted := words.named(own))[:-1], *(f"{e} in {label(name)}" for e in quoted[-1:])]
        return names + [label(name) for name, spans in self.place(marked).items() if spans is None]

    def implies(self, marked: np.ndarray, change: Piece) -> bool:
        return any(words.implies(own, change) for _, words, own in self._fields(marked))

    def drawn(self, inputs: Rows, marked: np.ndarray) -> list[View]:
        places = dict.fromkeys(self.texts) | self.place(marked)
        return inputs.render({str(n): TextColumn(n).places([spans or []]) for n, spans in places.items()})

    def _fields(self, marked: np.ndarray) -> Iterator[tuple[Hashable, Words, np.ndarray]]:
        ends = np.cumsum([len(each.spans) for each in self.texts.values()], dtype=int)
        return zip(self.texts, self.texts.values(), np.split(marked, ends, axis=-1), strict=False)

    def _edited(self, rows: Rows, gone: np.ndarray, edit: Callable[..., Any]) -> Rows:
        rows = self.cells.edited(rows, gone[:, ~self.controlled]) if self.cells else rows
        for name, words, own in self._fields(gone):
            rows = TextColumn(name).put(rows, edit(words, TextColumn(name).view(rows), own))
        return rows
