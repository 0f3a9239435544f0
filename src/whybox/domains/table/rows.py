"""Rows of a table, real or edited. Edits are kept as arrays, and become a frame when one is asked for."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from whybox.core.dictionary import Dictionary
from whybox.core.domain import Inputs, Piece
from whybox.core.features import Features
from whybox.core.views import View
from whybox.domains.table.cells import Cells, labels_of, with_texts
from whybox.domains.table.drawing import changed_cells, marked_cells
from whybox.domains.table.novelties import novelties
from whybox.domains.table.prose import holds_text
from whybox.domains.text import Text
from whybox.io.frames import column_arrays, is_frame, like, take, to_pandas, with_stored_zeros
from whybox.maths.hashing import mix, row_keys
from whybox.outputs.numbers import as_written
from whybox.results.sentences import Worded, quoted


@dataclass(frozen=True, eq=False)
class Original:
    """A table as the user gave it, with the fit's columns in the fit's order, and as numbers."""

    source: Any
    frame: pd.DataFrame
    features: Features
    by_name: bool
    aliases: pd.Index | None = None  # after a fit on an array: the fit's name for each column of `source`
    dictionary: Dictionary | None = None
    cells: dict[Cells, Cells] = field(default_factory=dict)  # of `frame`, by whose kinds they have

    @cached_property
    def whole(self) -> pd.DataFrame:
        """All of the user's columns, in their order."""
        return self.frame if issparse(self.source) else to_pandas(self.source)

    @cached_property
    def values(self) -> np.ndarray:
        return self.features.values(self.frame)

    @cached_property
    def fields(self) -> list[Hashable]:
        """The columns of text, if there are several."""
        names = zip(self.frame.columns, column_arrays(self.frame), strict=True)
        loose = [n for n, e in names if e.dtype.kind in "OU" and not isinstance(e, pd.Categorical)]
        found = [name for name in loose if holds_text(self.frame[name])]
        return found if len(found) > 1 else []

    @cached_property
    def keys(self) -> np.ndarray:
        return mix(row_keys(self.values))


@dataclass(frozen=True, eq=False)
class Rows(Inputs):
    original: Original
    at: np.ndarray | None = None  # positions in the original; None for all of it, in order
    patch: Cells | None = None  # the cells after an edit
    patched: tuple[str, ...] = ()  # the columns that it may have changed
    texts: dict[Hashable, np.ndarray] = field(default_factory=dict)  # edited cells; None for the others

    @property
    def index(self) -> pd.Index:
        return self._own(self.original.frame.index)

    @property
    def dictionary(self) -> Dictionary:
        return self.original.dictionary or Dictionary()

    def __len__(self) -> int:
        return len(self.original.frame if self.at is None else self.at)

    @cached_property
    def values(self) -> np.ndarray:
        """Rows × features."""
        if self.patch is not None or self.texts:
            return self.original.features.values(self.frame)
        return self._own(self.original.values)

    @property
    def keys(self) -> np.ndarray:
        """A hash of each real row, which seeds the noise of its edits."""
        return self._own(self.original.keys)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The fit's columns, in the fit's order."""
        return self._written(self.original.frame)

    def take(self, rows: np.ndarray) -> Self:
        at = rows if self.at is None else self.at[rows]
        patch = self.patch and self.patch.take(rows)
        texts = {column: cells[rows] for column, cells in self.texts.items()}
        return replace(self, at=at, patch=patch, texts=texts)

    def cells(self, like: Cells) -> Cells:
        if self.patch or self.texts:
            return self.patch or Cells.of(self.frame, like)
        # A real row comes once for each of its edits, so its cells are converted only once.
        if like not in (known := self.original.cells):
            known[like] = Cells.of(self.original.frame, like)
        return known[like] if self.at is None else known[like].take(self.at)

    def rewritten(self, cells: Cells, columns: Iterable[str]) -> Self:
        """With these columns as `cells` has them."""
        return replace(self, patch=cells, patched=tuple(dict.fromkeys([*self.patched, *columns])))

    def reworded(self, column: Hashable, texts: Sequence[str | None]) -> Self:
        """With these texts in a column. None leaves a cell as it is."""
        new = np.array(texts, dtype=object)
        cells = np.where(pd.isna(new), self.texts.get(column, new), new)
        return replace(self, texts=self.texts | {column: cells})

    def for_model(self) -> Any:
        source = self.original.source
        if issparse(source):
            return self.for_user()
        fitted_on_array = is_frame(source) and not self.original.by_name
        return self.frame.to_numpy() if fitted_on_array else like(self.frame, source)

    def for_user(self) -> Any:
        """With the user's other columns too, and in their order."""
        source = self.original.source
        if self.patch is None and not self.texts:
            return source if self.at is None else take(source, self.at)
        frame = self.original.whole
        named = frame if self.original.aliases is None else frame.set_axis(self.original.aliases, axis=1)
        edited = like(self._written(named).set_axis(frame.columns, axis=1), source)
        if issparse(source):
            return with_stored_zeros(edited, take(source, self._own(np.arange(len(frame)))))
        return edited

    def differences(self, edited: Self) -> np.ndarray:
        old, new = (column_arrays(each.frame) for each in (self, edited))
        found = np.zeros((len(old), len(self)), bool)
        for at in self._may_differ(edited):
            mine, theirs = (_objects(each[at]) for each in (old, new))
            found[at] = (mine != theirs) & ((mine == mine) | (theirs == theirs))
        return found.T

    def _may_differ(self, other: Self) -> list[int]:
        """The positions of the columns that were edited; of all, unless both come from the same real rows."""
        same = self.original is other.original and np.array_equal(np.array(self.at), np.array(other.at))
        names = {*self.patched, *other.patched, *map(str, [*self.texts, *other.texts])}
        return [at for at, name in enumerate(labels_of(self.original.frame)) if name in names or not same]

    def identities(self) -> np.ndarray:
        try:
            return pd.util.hash_pandas_object(self.frame).to_numpy()
        except (TypeError, UnicodeError):  # cells that hold lists, or half a character
            return super().identities()

    def unlike(self, other: Self) -> np.ndarray:
        if self.texts or other.texts:
            return np.asarray(self.differences(other).any(axis=1))
        mine = self.patch or Cells.of(self.frame, other.patch)
        same_rows = self.original is other.original and np.array_equal(np.array(self.at), np.array(other.at))
        names = {*self.patched, *other.patched} if same_rows else mine.labels
        return mine.differs(other.patch or Cells.of(other.frame, mine), names)

    def novelties(self, old: Self) -> list[tuple[str, int]]:
        return list(novelties(old.frame, self.frame))

    def rounded(self, real: Self) -> Self:
        new, old = self.patch or Cells.of(self.frame), Cells.of(real.frame, self.patch)
        labels = list(new.labels)
        names = [labels[at] for at in self._may_differ(real) if new.kind(labels[at]).name == "number"]
        moved = {name: rows for name in names if (rows := new.differs(old, [name])).any()}
        cells = {n: np.where(moved[n], [as_written(e) for e in new[n].tolist()], new[n]) for n in moved}
        return self.rewritten(new.put(cells), cells)

    def changes(self, edit: Callable[[], Self]) -> list[list[Piece]]:
        edited, found = edit(), super().changes(edit)
        differences = self.differences(edited)
        labels, arrays = self.frame.columns.tolist(), [column_arrays(each.frame) for each in (self, edited)]
        for column in np.flatnonzero(differences.any(axis=0)).tolist():
            name, (old, new) = labels[column], (each[column].tolist() for each in arrays)
            for row in np.flatnonzero(differences[:, column]).tolist():
                cells = old[row], new[row]
                found[row].append((name, *cells))
        return [self._in_words(own, edited) for own in found]

    def _in_words(self, cells: list[Piece], edited: Self) -> list[Piece]:
        """A text is stated by the clauses that differ, and among several texts with its column."""
        fields = self.original.fields if any(isinstance(new, str) for _, _, new in cells) else []
        texts = [each for each in cells if each[0] in fields]
        if len(texts) == 2 and [*map(str, texts[0][1:])] == [*map(str, texts[1][:0:-1])]:
            exchange = Worded(f"{texts[0][0]} and {texts[1][0]} change places")
            return [(exchange, None, None), *(each for each in cells if each[0] not in fields)]
        found: list[Piece] = []
        for name, old, new in cells:
            if name in fields and isinstance(new, str):
                found += [(Worded(f"{quoted(each)} in {name}"), *each[1:]) for each in _clauses(old, new)]
            else:
                found += _clauses(old, new) if name in edited.texts else [(name, old, new)]
        return found

    def places(self, pieces: np.ndarray) -> list[Hashable]:
        return self.original.frame.columns[pieces.any(axis=0)].tolist()

    def render(self, places: Mapping[str, Any], real: Self | None = None) -> list[View]:
        """The cells that an edit changed, or those of the `places`, or else the fit's features.

        No identifier is among those, unless the model reads it.
        """
        frame, table, words = self.frame, self.original.features, self.dictionary
        if real is None:
            own = [column for place in places.values() for column in place]
            columns = list(dict.fromkeys(own if places else map(table.name, range(len(table.features)))))
            return [marked_cells(frame, row, columns, places, words) for row in range(len(self))]
        changed = [frame.columns[each] for each in real.differences(self)]
        return [
            changed_cells(real.frame, frame, row, own, self.texts, words) for row, own in enumerate(changed)
        ]

    def _own(self, whole: Any) -> Any:
        return whole if self.at is None else whole[self.at]

    def _written(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.patch is not None:
            frame = self.patch.written(frame, self.patched, self.at)
        elif self.at is not None:
            frame = frame.take(self.at)
        for column, texts in self.texts.items():
            frame = with_texts(frame, column, texts)
        return frame


def _objects(cells: Any) -> np.ndarray:
    """A column's array in a form that compares cell by cell with that of any other."""
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        return cells
    return np.where(pd.isna(cells), np.array(None), np.asarray(cells, object))


def _clauses(old: Any, new: Any) -> list[Piece]:
    """The clauses of a text cell that differ, before and after."""
    real = Text().open([old])
    return real.changes(lambda: real.edited([new]))[0]
