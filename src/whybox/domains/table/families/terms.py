"""What a level's rule may test, in bins: a column, a one-hot group or a ratio. And the words for its bins."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.core.dictionary import Column
from whybox.core.parsing import quoted
from whybox.domains.table.cells import Cells
from whybox.domains.table.rules.binning import amounts_of, categories_of
from whybox.domains.table.rules.conditions import Condition, spelt
from whybox.domains.table.rules.language import Expression
from whybox.maths.magnitudes import FEWEST_NAMED
from whybox.outputs.numbers import listed

MOST_NAMED = 3  # categories in a level's description, or columns in a title


@dataclass(frozen=True, eq=False)
class Term:
    """The bins are the ranges between the `cuts`, then each of the `values`, and last that of empty cells.

    The values are categories, or a number's special codes. Without cuts, the one range holds every category
    that is rare or new. So any row, however odd, lies in one bin.
    """

    text: str  # in the language of rules
    label: str
    columns: list[str]
    entry: Column
    bins: np.ndarray  # of each donor
    cuts: list[Condition]
    costs: np.ndarray  # of reading each cut
    values: list[Any]
    table: Cells  # all the fit's rows

    @classmethod
    def of(cls, cells: Cells, table: Cells, name: str, label: str, entry: Column, codes: list[float]) -> Self:
        """The term of a column, whose special `codes` are set apart."""
        values, is_date = cells[name], cells.kind(name).name == "date"
        plain = cells.put({name: np.where(np.isin(values, codes), np.nan, values)}) if codes else cells
        is_amount = is_date or (plain.is_amount(name) and bool(codes or not entry.special))
        bins, options = amounts_of(plain, name) if is_amount else (0, [])
        cuts, costs = [e.condition for e in options[:-1]], np.array([e.cost for e in options[:-1]])
        named = codes if is_amount else categories_of(cells, name)
        named = sorted(named) if cells.kind(name).numeric else named
        tests = [*(values == each for each in named), pd.isna(values)]
        bins = np.select(tests, len(cuts) + 1 + np.arange(len(tests)), bins)
        return cls(quoted(name), label, [name], entry, bins, cuts, costs, named, table)

    @property
    def ranges(self) -> int:
        return len(self.cuts) + 1

    @property
    def size(self) -> int:
        return self.ranges + len(self.values) + 1

    def rule(self, inside: np.ndarray) -> list[str]:
        """Conditions, any one of which puts a row in the bins marked `inside`."""
        own, (low, high) = np.flatnonzero(inside[: self.ranges]), self._ends(inside)
        covered = np.isin([sum(_is_beyond(v, cut) for cut in self.cuts) for v in self.values], own)
        marked = list(zip(self.values, inside[self.ranges : -1], covered, strict=True))
        bounds = self._bounds(low, high)
        excepted = [value for value, has, lies in marked if lies and not has]
        tests = [bounds] * bool(bounds) + self._among(excepted, False)
        tests += [f"{self.text}.notna()"] * bool(len(own) and not bounds and not inside[-1])
        found = [" and ".join(tests)] * bool(len(own))
        found += self._among([v for v, has, lies in marked if has and not lies], True)
        # An empty cell fails every bound, but passes "is not".
        return found + [f"{self.text}.isna()"] * bool(inside[-1] and (bounds or not len(own)))

    def words(self, inside: np.ndarray) -> str:
        """For instance "age 26 to 30 or empty". What no row of the table has goes unsaid."""
        names, (low, high) = np.array([*map(self._named, self.values), "empty"]), self._ends(inside)
        here, elsewhere = inside & self._seen, ~inside & self._seen
        has, lacks = (names[each[self.ranges :]].tolist() for each in (here, elsewhere))
        if low or high:
            has = [self._span(low, high), *has]
        elif (here[0] or has[MOST_NAMED:]) and not (elsewhere[0] or lacks[MOST_NAMED:]):
            return f"{self.label} not {listed(lacks, 'or')}" if lacks else ""
        elif here[0]:
            has = [*has[: MOST_NAMED - 1], "other"]
        between = " at " if has and self.label[-1].isdigit() and has[0][:1].isdigit() else " "
        return self.label + between + briefly(has, "or") if has else ""

    def unforeseen(self) -> list[str]:
        """Rules for the rows that its words leave unsaid: those with a new category, or a new gap."""
        return [rule for at in np.flatnonzero(~self._seen).tolist() for rule in self._alone(at)]

    @cached_property
    def _seen(self) -> np.ndarray:
        seen = np.bincount(self.bins, minlength=self.size) > 0
        for at in np.flatnonzero(~seen).tolist():
            seen[at] = any(Expression(rule).holds(self.table).any() for rule in self._alone(at))
        return seen

    def _alone(self, position: int) -> list[str]:
        return self.rule(np.arange(self.size) == position)

    def _ends(self, inside: np.ndarray) -> tuple[Condition | None, Condition | None]:
        """The cuts below and above the ranges that are `inside`."""
        own, cuts = np.flatnonzero(inside[: self.ranges]), [None, *self.cuts, None]
        return (cuts[own[0]], cuts[own[-1] + 1]) if len(own) else (None, None)

    def _bounds(self, low: Condition | None, high: Condition | None) -> str:
        upper = f" {high.opposite.test} {spelt(high.values[0])}" if high else ""
        if low and high:
            return f"{spelt(low.values[0])} {low.test.replace('>', '<')} {self.text}{upper}"
        return f"{self.text} {low.test} {spelt(low.values[0])}" if low else upper and self.text + upper

    def _among(self, values: list[Any], holds: bool) -> list[str]:
        condition = Condition(self.columns[0], "in" if values[1:] else "==", tuple(sorted(values)))
        return [(condition if holds else condition.opposite).text] if values else []

    def _named(self, value: Any) -> str:
        return self.entry.words(value)

    def _span(self, low: Condition | None, high: Condition | None) -> str:
        first, last = (each.values[0] if each else None for each in (low, high))
        above, below = low and low.test == ">", high and high.test == ">="
        if isinstance(first, str) or isinstance(last, str):  # dates
            return " and ".join([f"from {first}"] * bool(low) + [f"before {last}"] * bool(high))
        entry = Column(unit=self.entry.unit)  # a cut is no code
        numbers = Expression(self.text).numbers(self.table)
        inside = np.isfinite(numbers) & ~np.isin(numbers, self.values)
        inside &= Expression(self._bounds(low, high)).holds(self.table)
        if inside.any() and not np.ptp(numbers[inside]) and numbers[inside][0] in (first, last):
            return entry.words(numbers[inside][0])  # "0" says more than "up to 0"
        if first is None or last is None:
            forms = ("over {}", "at least {}") if low else ("under {}", "up to {}")
            return forms[not (above or below)].format(entry.words(last if first is None else first))
        if not np.nansum(np.abs(np.modf(np.r_[first, last, numbers])[0])):  # all are whole
            return entry.span(first + bool(above), last - bool(below))
        span = entry.span(first, last)
        return "over " * bool(above) + (span.replace(" to ", " to under ", 1) if below else span)


class Ratio(Term):
    @classmethod
    def between(cls, cells: Cells, top: Term, bottom: Term) -> Self:
        text = f"{top.text} / {bottom.text}"
        values = Cells.of(pd.DataFrame({"ratio": Expression(text).numbers(cells)}))
        plain = cls.of(values, top.table, "ratio", f"{top.label} / {bottom.label}", Column(), [])
        return replace(plain, text=text, columns=top.columns + bottom.columns)

    def rule(self, inside: np.ndarray) -> list[str]:
        """It is empty also for 0 / 0, and `DataFrame.query` tests only a column for being empty."""
        if not inside[-1]:
            return [self._bounds(*self._ends(inside)) or f"{self.text} == {self.text}"]
        low, high = self._ends(inside)
        outside = [self._bounds(*ends) for ends in ((None, low), (high, None)) if any(ends)]
        return [f"not ({' or '.join(outside)})" if outside else f"{self.text} != {self.text}"]


class OneHot(Term):
    """Its values are the columns of a one-hot group."""

    @classmethod
    def group(cls, cells: Cells, table: Cells, names: list[str]) -> Self:
        common = [name for name in names if np.sum(cells[name] == 1) >= FEWEST_NAMED]
        bins = sum((at * (cells[name] == 1) for at, name in enumerate(common, 1)), np.zeros(cells.size, int))
        stems = (each for each in accumulate(names[0]) if each[-1] in "_=:. ")
        stem = max((each for each in stems if all(name.startswith(each) for name in names)), default="")
        return cls(stem, stem[:-1] or "category", names, Column(), bins, [], np.zeros(0), common, table)

    def rule(self, inside: np.ndarray) -> list[str]:
        names = [quoted(self.values[at]) for at in np.flatnonzero(inside[1:-1] != inside[0])]
        return [" and ".join(f"{name} != 1" for name in names)] if inside[0] else [f"{n} == 1" for n in names]

    def _named(self, value: Any) -> str:
        return str(value).removeprefix(self.text)


def is_one_hot(cells: Cells, names: list[str]) -> bool:
    """Whether no row has more than one of these columns."""
    if not all(cells.kind(name).numeric for name in names):
        return False
    values = np.nan_to_num([cells[name] for name in names])
    return bool(np.isin(values, (0, 1)).all() and values.sum(axis=0).max(initial=0) == 1)


def briefly(items: list[str], word: str) -> str:
    """For instance "a, b or 3 more"."""
    shown = MOST_NAMED - 1
    return listed([*items[:shown], f"{len(items) - shown} more"] if items[MOST_NAMED:] else items, word)


def _is_beyond(value: Any, cut: Condition) -> bool:
    return bool(value > cut.values[0] if cut.test == ">" else value >= cut.values[0])
