"""Say where a row's cell, or a formula of its cells, lies among those of other rows."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.core.dictionary import Column, Dictionary
from whybox.core.features import Kind
from whybox.domains.table.cells import Cells
from whybox.domains.table.rules.language import Term
from whybox.outputs.numbers import as_written
from whybox.results.reasons import Fact

# The sides on which another's cell may lie. Each category, code and the empty cell is a further one.
SAME, BELOW, ABOVE, ANY_AMOUNT, OTHER = range(5)
RELATIONS, DATE_RELATIONS = {BELOW: "higher", ABOVE: "lower"}, {BELOW: "later", ABOVE: "earlier"}
OPERATIONS = {"/": "divided by", "*": "times", "+": "plus", "-": "minus"}


@dataclass(frozen=True)
class Distribution:
    """Of one `term` among the `others`, with its value in some `rows`."""

    term: Term
    rows: Cells
    others: Cells
    amounts: list[str]  # the columns whose cells have an order
    dictionary: Dictionary

    def heaviest(self, among: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's side on which the others `among` weigh most, and how much; by rows × `weights`."""
        sides = self._sides(np.arange(self.rows.size)[:, None], among)
        seen = np.unique(sides)
        totals = np.array([(weights * (sides == each)).sum(axis=1) for each in seen])
        totals[seen == SAME] = -np.inf
        return seen[totals.argmax(axis=0)], totals.max(axis=0)

    def fact(self, row: int, side: int | None = None) -> Fact:
        """Of the others on one side of this row; by default, the side that has most of them."""
        (values, classes), count = self._values, self.others.size
        own, sides = count + row, self._sides(np.array(row), np.arange(count))
        side = int(np.bincount(sides).argmax()) if side is None else side
        theirs, is_date = values[:count][sides == side], self._kind.name == "date"
        share, relation, others = len(theirs) / count, "", self._words(theirs[0])
        if BELOW <= side <= ANY_AMOUNT:
            # The range holds more than half of all, if the side does, so that it is true of most.
            outside = max(len(theirs) - count // 2 - 1, 0) // 2
            low, high = (self._plain(np.sort(theirs)[at]) for at in (outside, -1 - outside))
            others = self._entry.span(low, high)
        rarity = np.mean(classes[:count] == classes[own])
        if side in (BELOW, ABOVE):
            relation, rarity = (DATE_RELATIONS if is_date else RELATIONS)[side], 1 - share
        elif side == SAME:
            rarity = share
        name, words = self._column or self._form.format(*self.term.columns), self._words(values[own])
        label, opposite = self._label(row), np.mean(sides == BELOW + ABOVE - side) if relation else 0.0
        is_key = (
            "_" in label or not self.dictionary[self.term.columns[0]].label
        )  # which keeps its letter case
        labels = label, label if is_key else label[0].upper() + label[1:]
        return Fact(name, *labels, self._plain(values[own]), words, relation, others, share, rarity, opposite)

    def _sides(self, row: np.ndarray, other: np.ndarray) -> np.ndarray:
        (values, classes), own = self._values, self.others.size + row
        sides = np.where(classes[own] == classes[other], SAME, classes[other])
        if values.dtype == object:
            return sides
        ordered = BELOW * (values[other] < values[own]) + ABOVE * (values[other] > values[own])
        return np.where((classes[own] == ANY_AMOUNT) & (classes[other] == ANY_AMOUNT), ordered, sides)

    @cached_property
    def _values(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of the others and then of the rows; and the side that each is on for one of another class."""
        values = np.concatenate([self.term(self.others), self.term(self.rows)])
        classes = OTHER + pd.factorize(values, use_na_sentinel=False)[0]
        if self._column is not None and self._column not in self.amounts:
            return values, classes
        coded = [
            np.concatenate(
                [self.dictionary[name].is_special(each[name]) for each in (self.others, self.rows)]
            )
            for name in set(self.term.columns).intersection(self.amounts)
        ]
        return values, np.where(np.any([~np.isfinite(values), *coded], axis=0), classes, ANY_AMOUNT)

    @cached_property
    def _column(self) -> str | None:
        return self.term.columns[0] if self.term.is_column(self.term.columns[0]) else None

    @cached_property
    def _entry(self) -> Column:
        return Column() if self._column is None else self.dictionary[self._column]

    @cached_property
    def _kind(self) -> Kind:
        return Kind("number") if self._column is None else self.others.kind(self._column)

    def _label(self, row: int) -> str:
        """A formula has the row's own figure beside each column."""
        names, words = self.term.columns, self.dictionary
        labels = [words.label(self.rows.labels[name]) for name in names]
        cells = [f"{e} ({words[n].words(self.rows[n][row])})" for e, n in zip(labels, names, strict=True)]
        return labels[0] if self._column is not None else self._form.format(*cells)

    @cached_property
    def _form(self) -> str:
        form = self.term.text(lambda name: f"{{{self.term.columns.index(name)}}}")
        return re.sub(r"(?<= )[-+*/](?= )", lambda sign: OPERATIONS[sign[0]], form)

    def _plain(self, value: object) -> object:
        """A cell as the user has it. A small number with endless digits keeps three."""
        if not isinstance(value, float | np.floating) or not np.isfinite(value):
            return value
        if self._kind.name == "date":
            return pd.Timestamp(value, unit="us", tz=self._kind.zone).date()
        if self._kind.name == "flag":
            return bool(value)
        is_long = abs(value) < 10 and type(value)(as_written(float(value))) != value
        return float(f"{value:.3g}") if is_long else float(value)

    def _words(self, value: object) -> str:
        if pd.isna(value):
            return "missing"
        words = self._entry.words(self._plain(value))
        return f"“{words}”" if words == value or words in ("yes", "no") else words
