"""Say where a row's cell, or a formula of its cells, lies among those of other rows."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.dictionary import Column, Dictionary
from whybox.core.features import Kind
from whybox.domains.table.cells import Cells
from whybox.domains.table.rules.language import Term
from whybox.outputs.numbers import as_written
from whybox.results.reasons import EMPTY, MOST, Fact

Value = Any  # an amount; or in a tuple a category, a code or None, which has no order
BELOW, ABOVE, ANY_AMOUNT = "below", "above", "any"  # where amounts lie; any other value is a side of its own
RELATIONS, DATE_RELATIONS = {BELOW: "higher", ABOVE: "lower"}, {BELOW: "later", ABOVE: "earlier"}
OPERATIONS = {"/": "divided by", "*": "times", "+": "plus", "-": "minus"}


class Distribution:
    """Of one `term` among some rows. Of its columns, only the `amounts` have an order."""

    def __init__(self, term: Term, others: Cells, amounts: list[str], dictionary: Dictionary) -> None:
        self.term, self.dictionary, first = term, dictionary, term.columns[0]
        self.is_column, self.is_ordered = term.is_column(first), not term.is_column(first) or first in amounts
        self.entry = dictionary[first] if self.is_column else Column()
        self.kind = others.kind(first) if self.is_column else Kind("number")
        self.coded = [name for name in term.columns if name in amounts and dictionary[name].special]
        form = term.text(lambda name: f"{{{term.columns.index(name)}}}")
        self.form = re.sub(r"(?<= )[-+*/](?= )", lambda sign: OPERATIONS[sign[0]], form)
        self.values = self.read(others)
        self.amounts = sorted(each for each in self.values if not isinstance(each, tuple))
        self.counts = Counter(each for each in self.values if isinstance(each, tuple))

    def read(self, cells: Cells) -> list[Value]:
        values = self.term(cells)
        ordered = np.isfinite(values) if self.is_ordered else np.zeros(cells.size, dtype=bool)
        for name in self.coded:
            ordered &= ~self.dictionary[name].is_special(cells[name])
        return [e if ok else (e if e == e else None,) for e, ok in zip(values, ordered, strict=True)]

    def heaviest(self, own: Value, donors: Sequence[int], gains: Sequence[float]) -> tuple[Value, float]:
        """The side on which these of the rows gain most, and how much. Of categories, the commonest."""
        totals = defaultdict[Value, float](float)
        for donor, gain in zip(donors, gains, strict=True):
            totals[self._side(own, self.values[donor])] += gain
        totals.pop(None, None)
        if not totals:
            return None, -math.inf
        side = max(totals, key=totals.__getitem__)
        if better := [each for each in totals if isinstance(side, tuple) and totals[each] > 0]:
            return max(better, key=self.counts.__getitem__), min(sum(totals[e] for e in better), sum(gains))
        return side, min(totals[side], sum(gains))  # gains on one side may be lost on the other

    def fact(self, cells: Cells, row: int, own: Value, side: Value = None) -> Fact:
        """Of the others on one side of this row. By default the side with most, and the usual range."""
        count, amounts = len(self.values), self.amounts
        spans: dict[Value, list[Value]]
        if isinstance(own, tuple):
            spans = {ANY_AMOUNT: amounts}
        else:
            low, high = bisect_left(amounts, own), bisect_right(amounts, own)
            spans = {None: amounts[low:high], BELOW: amounts[:low], ABOVE: amounts[high:]}
        sizes = {each: len(span) for each, span in spans.items()} | self.counts
        is_given, side = side is not None, max(sizes, key=sizes.__getitem__) if side is None else side
        share, same = sizes[side] / count, sizes.get(own if isinstance(own, tuple) else None, 0) / count
        relation = (DATE_RELATIONS if self.kind.name == "date" else RELATIONS).get(side, "")
        if isinstance(side, tuple):
            others = self._words(side)
        else:
            others = self._span(spans[side], side) if is_given or side is None else self._span(amounts, None)
        opposite = sizes[BELOW if side == ABOVE else ABOVE] / count if relation else 0.0
        is_usual = same >= MOST or (share < MOST and opposite > 1 - MOST)
        rarity = same if side is None or isinstance(own, tuple) else 1 - share
        names, labels = self.term.columns, [self.dictionary.label(cells.labels[e]) for e in self.term.columns]
        if not self.is_column:  # a formula has the row's own figure beside each column
            cited = zip(labels, names, strict=True)
            labels = [f"{e} ({_cited(self.dictionary[name], cells[name][row])})" for e, name in cited]
        label, is_key = self.form.format(*labels), "_" in labels[0] or not self.dictionary[names[0]].label
        opening = label if is_key else label[0].upper() + label[1:]
        told = self._plain(own), self._words(own), relation, others
        return Fact(self.form.format(*names), label, opening, *told, share, rarity, is_usual)

    @staticmethod
    def _side(own: Value, other: Value) -> Value:
        """None for the same value."""
        if isinstance(other, tuple):
            return None if isinstance(own, tuple) and other == own else other
        if isinstance(own, tuple):
            return ANY_AMOUNT
        return BELOW if other < own else ABOVE if other > own else None

    def _span(self, theirs: list[float], side: str | None) -> str:
        """A range that holds most of all the rows; or if too few lie on that side, the nearest of them."""
        count = len(self.values)
        if side in RELATIONS and len(theirs) < MOST * count and theirs[0] != theirs[-1]:
            word, nearest = ("most", theirs[-1]) if side == BELOW else ("least", theirs[0])
            return f"at {word} {self._words(nearest)}"
        outside = max(len(theirs) - count // 2 - 1, 0) // 2
        return self.entry.span(self._plain(theirs[outside]), self._plain(theirs[-1 - outside]))

    def _plain(self, value: Value) -> object:
        """A cell as the user has it. A small, endless number keeps three digits, more if it looks whole."""
        value = value[0] if isinstance(value, tuple) else value
        if not isinstance(value, float | np.floating) or not math.isfinite(value):
            return value
        if self.kind.name == "date":
            return pd.Timestamp(value, unit="us", tz=self.kind.zone).date()
        if self.kind.name == "flag":
            return bool(value)
        is_long = math.fabs(value) < 10 and type(value)(as_written(float(value))) != value
        rounded = [float(f"{value:.{digits}g}") for digits in range(3, 7)] if is_long else [float(value)]
        return min(rounded, key=float.is_integer)

    def _words(self, value: Value) -> str:
        if (plain := self._plain(value)) is None:
            return EMPTY
        words = self.entry.words(plain)
        return f"“{words}”" if words == plain or words in ("yes", "no") else words


def _cited(entry: Column, cell: Any) -> str:
    return EMPTY if pd.isna(cell) else entry.words(cell)
