"""The conditions that a rule may test: round cuts, groups of categories, and being empty.

A column's cells fall into ordered bins, and a condition holds in a run of them. So the running sums over the
bins give the sums over every condition at once.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from whybox.core.features import MOST_CATEGORIES
from whybox.domains.table.cells import Cells, microseconds
from whybox.domains.table.rules.conditions import Condition, Literal
from whybox.maths.magnitudes import FEWEST_NAMED

PLACES = np.linspace(0, 1, 161)
MOST_LISTED = 8  # categories in one condition
READING_COST = 0.015  # the share by which each digit of a cut, or listed category, must raise a rule's gain

Cut = tuple[float, float, str, Literal]
"""Its digits, its number, its test, and how it is written."""


class Option(NamedTuple):
    """A condition that holds in the bins `first:end`. Its opposite holds in the others below `scope`."""

    condition: Condition
    first: int
    end: int
    scope: int
    cost: float


class Column(NamedTuple):
    bins: np.ndarray  # of each row
    options: list[Option]  # the last is "is empty", which has the last bin


@dataclass(frozen=True, eq=False)
class Part:
    """A condition of a rule, the position of its column, and whether each row meets it."""

    condition: Condition
    column: int
    holds: np.ndarray


class Binned:
    """Some rows, and every condition on at least one column. The opposites follow the conditions."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._options = [option for each in columns for option in each.options]
        self._bins, self.size = np.array([each.bins for each in columns]), len(columns[0].bins)
        column = np.repeat(np.arange(len(columns)), [len(each.options) for each in columns])
        self.column, self.costs = np.tile(column, 2), np.tile([each.cost for each in self._options], 2)
        starts = np.cumsum([0, *(each.options[-1].end for each in columns)])
        self._edges = np.array([(0, e.first, e.end, e.scope) for e in self._options]).T + starts[column]
        places, rows = (self._bins.T + starts[:-1] + 1).ravel(), np.arange(self.size + 1) * len(columns)
        self._hot = csr_array((np.ones(len(places)), places, rows), (self.size, starts[-1] + 1))

    def sums(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For each condition, the sums of `values` over those of these rows that meet it."""
        start, first, end, scope = (self._hot[rows].T @ values[rows]).cumsum(axis=0)[self._edges]
        return np.vstack([end - first, scope - end + first - start])

    def part(self, position: int) -> Part:
        condition, first, end, scope, _ = self._options[position % len(self._options)]
        column = self.column[position]
        holds = (first <= self._bins[column]) & (self._bins[column] < end)
        if position < len(self._options):
            return Part(condition, column, holds)
        return Part(condition.opposite, column, ~holds & (self._bins[column] < scope))


def column_of(cells: Cells, name: str, target: np.ndarray) -> Column:
    """Bin a column for explaining `target`, rows × outputs."""
    if cells.kind(name).name == "date" or cells.is_amount(name):
        return amounts_of(cells, name)
    values, common = cells[name], categories_of(cells, name)
    held = np.array([values == each for each in common]).reshape(len(common), cells.size)
    # Groups are runs in the order of the categories' means, which are shrunk so that no rare one leads.
    target = target - target.mean(axis=0)
    means = held @ target[:, target.var(axis=0).argmax()] / (held.sum(axis=1) + READING_COST * cells.size)
    order, count = np.argsort(means, kind="stable"), len(common)
    bins = np.select([*held[order], pd.isna(values)], [*range(count), count + 1], count)
    levels, runs = [common[at] for at in order], [(at, at + 1) for at in range(count)]
    runs += [run for n in range(2, min(MOST_LISTED + 1, count)) for run in ((0, n), (count - n, count))]
    options, size, is_binary = [], count + 2, count == 2 and held.sum() == cells.size
    for first, end in runs:
        listed, other = tuple(sorted(levels[first:end])), levels[1 - first] if is_binary else None
        condition = Condition(name, "in" if len(listed) > 1 else "==", listed, other)
        options.append(Option(condition, first, end, size, READING_COST * len(listed)))
    return Column(bins, [*options, Option(Condition(name, "isna"), size - 1, size, size, READING_COST)])


def categories_of(cells: Cells, name: str) -> list[Any]:
    """The values that may be named, the commonest first, as a rule writes them."""
    counts = pd.Series(cells[name], dtype=cells[name].dtype).value_counts()
    spell = {"flag": bool, "number": lambda each: float(str(each))}.get(cells.kind(name).name, str)
    return [spell(each) for each in counts.index[counts >= FEWEST_NAMED][:MOST_CATEGORIES].to_numpy()]


def amounts_of(cells: Cells, name: str) -> Column:
    """Bin numbers or dates between round figures."""
    marks, kind = _marks(cells[name]), cells.kind(name)
    ranges = [*pairwise(marks), *((each, each) for each in marks if abs(each) < len(PLACES) and not each % 1)]
    cuts = _dates(marks, kind.zone) if kind.name == "date" else round_cuts(ranges)
    return cut_column(name, cells[name], cuts)


def cut_column(name: str, values: np.ndarray, cuts: list[Cut]) -> Column:
    """Bin numbers between these cuts. Of cuts that part the rows alike, the roundest stays."""
    known, kept = np.sort(values[~np.isnan(values)]), dict[int, tuple[float, Condition, float]]()
    for digits, number, test, written in sorted(cuts, key=lambda cut: cut[0]):
        edge = known.dtype.type(number)
        edge = np.nextafter(edge, np.inf) if test == ">" else edge
        if 0 < (below := int(np.searchsorted(known, edge))) < len(known):
            kept.setdefault(below, (edge, Condition(name, test, (written,)), READING_COST * digits))
    rising, empty = [kept[at] for at in sorted(kept)], len(kept) + 1
    bins = np.where(np.isnan(values), empty, np.searchsorted([each[0] for each in rising], values, "right"))
    options = [Option(each, at, empty, empty, cost) for at, (_, each, cost) in enumerate(rising, 1)]
    return Column(bins, [*options, Option(Condition(name, "isna"), empty, empty + 1, empty + 1, 0)])


def round_cuts(ranges: Iterable[tuple[float, float]]) -> list[Cut]:
    """Cuts at the roundest number of each range."""
    numbers = sorted({_roundest(float(str(low)), float(str(high))) for low, high in ranges})
    return [(_digits(number), number, test, number) for number in numbers for test in (">", ">=")]


def _marks(values: np.ndarray) -> np.ndarray:
    """Quantiles; and of the distinct values too, since most of a column may be one number."""
    if not len(known := values[~np.isnan(values)]):
        return known
    return np.union1d(*(np.quantile(each, PLACES, method="lower") for each in (known, np.unique(known))))


def _digits(number: float) -> float:
    """Significant ones, of which a last 5 counts half."""
    digits = f"{abs(number):.15e}".partition("e")[0].replace(".", "").rstrip("0")
    return len(digits) - 0.5 * digits.endswith("5")


def _dates(marks: np.ndarray, zone: object) -> list[Cut]:
    dates = pd.to_datetime(marks.astype(np.int64), unit="us", utc=True).tz_convert(zone)
    cuts: list[Cut] = []
    for digits, form in enumerate(("%Y-01-01", "%Y-%m-01", "%Y-%m-%d", "%Y-%m-%d %H:00"), 1):
        texts = dates.strftime(form).unique()
        moments = microseconds(pd.to_datetime(texts).tz_localize(zone, ambiguous="NaT", nonexistent="NaT"))
        cuts += [(digits, at, ">=", text) for at, text in zip(moments, texts, strict=True) if np.isfinite(at)]
    return cuts


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`."""
    if not np.isfinite([low, high]).all():
        return high if np.isfinite(high) else low
    if low <= 0 <= high:
        return 0.0
    for digits in range(1, 17):
        if low <= (cut := float(f"{(low + high) / 2:.{digits}g}")) <= high:
            return cut
    return high
