"""Concepts of several of a table's columns: one of text that lives in each, and an exchange of two."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.domains.table.cells import Cells, labels_of
from whybox.domains.table.prose import holds_text, holds_words
from whybox.domains.table.rows import Rows
from whybox.domains.table.text_column import InColumn, TextColumn
from whybox.errors import WhyboxError, absent
from whybox.supervised.defined import Defined
from whybox.tags import stored


def named_columns(frame: pd.DataFrame, names: Sequence[str], firm: Collection[Hashable]) -> list[Hashable]:
    """Their labels. No edit moves the `firm` columns."""
    labels = labels_of(frame)
    for name in names:
        if name not in labels:
            raise absent("column", name, labels)
        if labels[name] in firm:
            raise WhyboxError(
                f"{name!r} is context or a concept, which no edit moves. Choose another column."
            )
    return [labels[name] for name in names]


@stored("in-columns")
@dataclass(frozen=True, eq=False)
class InColumns(Defined[Rows]):
    """A concept of texts, read from all these columns together and edited in each."""

    concept: Any  # `Defined`; if it is not `relative`, it has `code_of`, as `Swaps` do
    columns: list[Hashable]

    @classmethod
    def of(cls, concept: Defined, frame: pd.DataFrame, change: Sequence[str], firm: Collection[Any]) -> Self:
        columns = named_columns(frame, change, firm)
        columns = columns or [name for name, each in frame.items() if name not in firm and holds_text(each)]
        if not columns or not all(holds_words(frame[e]) or frame[e].isna().all() for e in columns):
            raise WhyboxError(
                f"Expected columns of text to edit, got {columns or 'none'} of {list(frame.columns[:12])}. "
                "Name them with change=."
            )
        return cls(concept, columns)

    @property
    def values(self) -> list[Any]:
        return self.concept.values

    @property
    def relative(self) -> np.ndarray:
        return self.concept.relative

    @property
    def settable(self) -> np.ndarray:
        return self.concept.settable

    @property
    def stuck(self) -> np.ndarray:
        return self.concept.stuck

    def codes(self, inputs: Rows) -> np.ndarray:
        if self.relative[0]:
            return super().codes(inputs)
        fields = zip(*(TextColumn(each).view(inputs).strings for each in self.columns), strict=True)
        return np.array([*map(self.concept.code_of, fields)], dtype=np.int8)

    def edit(self, inputs: Rows, current: np.ndarray, wanted: np.ndarray) -> Rows:
        for field in map(TextColumn, self.columns):
            inputs = field.put(inputs, self.concept.edit(field.view(inputs), current, wanted))
        return inputs

    def locate(self, inputs: Rows, codes: np.ndarray, concept: int) -> InColumn:
        """Spans are given only if there is one column for them to lie in."""
        place, (first, *others) = InColumn(self.columns), map(TextColumn, self.columns)
        place.spans = [[]] * len(inputs) if others else self.concept.locate(first.view(inputs), codes, 0)
        return place


@stored("exchange")
@dataclass(frozen=True)
class Exchange(Defined[Rows]):
    """Two candidates change places. An answer that follows its candidate changes class with it."""

    columns: list[Hashable]

    @classmethod
    def of(cls, frame: pd.DataFrame, names: Sequence[str], firm: Collection[Hashable]) -> Self:
        columns, kinds = named_columns(frame, names, firm), [Cells.of(frame).kind(e).name for e in names]
        if kinds[0] != kinds[1]:
            raise WhyboxError(f"Expected two columns of one kind to exchange, got {' and '.join(kinds)}.")
        return cls(columns)

    @property
    def values(self) -> list[str]:
        return ["as given", "exchanged"]

    def edit(self, inputs: Rows, current: np.ndarray, wanted: np.ndarray) -> Rows:
        cells, names, moved = Cells.of(inputs.frame), [*map(str, self.columns)], (current != wanted)[:, 0]
        new = {one: np.where(moved, cells[other], cells[one]) for one, other in (names, names[::-1])}
        return replace(inputs, texts={}).rewritten(cells.put(new), [*names, *map(str, inputs.texts)])

    def locate(self, inputs: Rows, codes: np.ndarray, concept: int) -> list[Hashable]:
        return list(self.columns)
