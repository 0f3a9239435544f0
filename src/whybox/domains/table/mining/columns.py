"""The conditions that one column offers: round cuts, groups of categories, and being empty.

A column's cells fall into bins, and each condition is a set of bins. So sums over the bins give the sums over
every condition at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from whybox.domains.table.cells import Cells, microseconds
from whybox.domains.table.mining.wording import Condition, Literal

PLACES = np.linspace(0, 1, 161)
MOST_LEVELS, MOST_LISTED = 60, 6
FEWEST_ROWS = 5
# What is harder to read must explain more, by this share: for each digit of a cut, and each category listed.
DIGIT, LISTED = 0.015, 0.02
SHRINKING = 0.02  # of the rows; a category much rarer than that is not worth a place in a list


class Options(NamedTuple):
    sums: np.ndarray  # conditions × what was summed
    costs: np.ndarray
    pick: Callable[[int], tuple[Condition, np.ndarray]]  # a condition, and whether each bin meets it


class Column(ABC):
    name: str

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of bins, of which the last holds the empty cells."""

    @abstractmethod
    def bins(self, cells: Cells) -> np.ndarray: ...

    @abstractmethod
    def options(self, sums: np.ndarray, outputs: int) -> Options:
        """From bins × sums, which begin with the count and the `outputs` that are to be explained."""


@dataclass(frozen=True)
class Cuts(Column):
    name: str
    edges: np.ndarray  # the least number in each bin but the first
    above: list[Condition]  # for each edge
    costs: np.ndarray

    @property
    def size(self) -> int:
        return len(self.edges) + 2

    def bins(self, cells: Cells) -> np.ndarray:
        values = cells[self.name]
        return np.where(np.isnan(values), self.size - 1, np.searchsorted(self.edges, values, "right"))

    def options(self, sums: np.ndarray, outputs: int) -> Options:
        running = sums[:-1].cumsum(axis=0)

        def pick(option: int) -> tuple[Condition, np.ndarray]:
            below, at = divmod(option, len(self.edges) + 1)
            bins = np.arange(self.size)
            known = bins < self.size - 1
            if at == len(self.edges):
                return Condition(self.name, "notna" if below else "isna"), known == below
            return self.above[at].opposite if below else self.above[at], known & ((bins <= at) == below)

        return Options(np.vstack([running[-1] - running[:-1], sums[-1:], running]), self._costs, pick)

    @cached_property
    def _costs(self) -> np.ndarray:
        return np.tile(np.append(self.costs, 0), 2)


@dataclass(frozen=True)
class Levels(Column):
    name: str
    levels: list[Literal]  # rarer ones share a bin, and are never listed
    binary: bool

    @property
    def size(self) -> int:
        return len(self.levels) + 2

    def bins(self, cells: Cells) -> np.ndarray:
        values = cells[self.name]
        found = pd.Index(self.levels, dtype=values.dtype).get_indexer(pd.Index(values, dtype=values.dtype))
        return np.where(pd.isna(values), self.size - 1, np.where(found < 0, self.size - 2, found))

    def options(self, sums: np.ndarray, outputs: int) -> Options:
        """The groups are those at either end, with the categories in the order of their mean."""
        counts, totals, whole = sums[:-2, :1], sums[:-2, 1 : 1 + outputs], sums.sum(axis=0)
        apart = totals - counts * whole[1 : 1 + outputs] / (whole[0] + 1e-9)
        means = apart / (counts + SHRINKING * whole[0] + 1e-9)
        order = np.argsort(means @ apart[np.abs(apart).sum(axis=1).argmax()], kind="stable")
        places = np.argsort(order)
        lengths = np.arange(1, min(MOST_LISTED, len(order)) + 1)[:, None]
        groups = np.zeros((2 * len(lengths) + 1, self.size), dtype=bool)
        groups[:-1, :-2], groups[-1, -1] = np.vstack([places < lengths, places >= len(order) - lengths]), True
        masks = np.vstack([groups, ~groups])

        def pick(option: int) -> tuple[Condition, np.ndarray]:
            outside, at = divmod(option, len(groups))
            listed = tuple(sorted(self.levels[k] for k in np.flatnonzero(groups[at, :-2])))
            other = next(
                (each for each in self.levels if self.binary and listed and each not in listed), None
            )
            inside = Condition(self.name, ["isna", "==", "in"][min(len(listed), 2)], listed, other)
            return inside.opposite if outside else inside, masks[option]

        return Options(masks @ sums, np.tile(LISTED * groups.sum(axis=1), 2), pick)


def column_of(cells: Cells, name: str, coded: bool = False) -> Column | None:
    """None if the column holds nothing that a condition can test. If `coded`, its numbers are categories."""
    values, kind = cells[name], cells.kind(name)
    if kind.name == "other":
        return None
    counts = pd.Series(values, dtype=values.dtype).value_counts()
    if kind.name == "date" or (kind.name == "number" and not (coded or kind.categorical) and len(counts) > 2):
        known = np.sort(values[~np.isnan(values)])
        return _cuts(name, known, _dates(known, kind.zone) if kind.name == "date" else _numbers(known))
    common = counts.index[counts >= FEWEST_ROWS][:MOST_LEVELS].to_numpy()
    levels = [bool(v) if kind.name == "flag" else float(str(v)) if kind.numeric else str(v) for v in common]
    binary = len(levels) == 2 and counts.iloc[:2].sum() == len(values)
    return Levels(name, levels, binary) if levels else None


Cut = tuple[float, float, str, Literal]
"""Its digits, its number, its test, and how it is written."""


def _cuts(name: str, known: np.ndarray, cuts: list[Cut]) -> Cuts:
    """Of cuts that part the rows alike, the roundest stays."""
    kept: dict[int, tuple[float, Condition, float]] = {}
    for digits, number, test, written in sorted(cuts, key=lambda cut: cut[0]):
        edge = known.dtype.type(number)
        edge = np.nextafter(edge, np.inf) if test == ">" else edge
        if 0 < (below := int(np.searchsorted(known, edge))) < len(known):
            kept.setdefault(below, (edge, Condition(name, test, (written,)), DIGIT * digits))
    rising = [kept[at] for at in sorted(kept)]
    edges, above, costs = [e[0] for e in rising], [e[1] for e in rising], [e[2] for e in rising]
    return Cuts(name, np.array(edges, known.dtype), above, np.array(costs, float))


def _marks(known: np.ndarray) -> np.ndarray:
    """Quantiles; and of the distinct values too, since most of a column may be one number."""
    if not len(known):
        return known
    return np.union1d(*(np.quantile(each, PLACES, method="lower") for each in (known, np.unique(known))))


def _numbers(known: np.ndarray) -> list[Cut]:
    numbers = sorted({roundest(float(str(a)), float(str(b))) for a, b in pairwise(_marks(known))})
    return [(_digits(number), number, test, number) for number in numbers for test in (">", ">=")]


def _digits(number: float) -> float:
    """Significant ones, of which a last 5 counts half."""
    digits = f"{abs(number):.15e}".partition("e")[0].replace(".", "").rstrip("0")
    return len(digits) - 0.5 * digits.endswith("5")


def _dates(known: np.ndarray, zone: object) -> list[Cut]:
    marks = pd.to_datetime(_marks(known).astype(np.int64), unit="us", utc=True).tz_convert(zone)
    cuts: list[Cut] = []
    for digits, form in enumerate(("%Y-01-01", "%Y-%m-01", "%Y-%m-%d", "%Y-%m-%d %H:00"), 1):
        texts = marks.strftime(form).unique()
        moments = microseconds(pd.to_datetime(texts).tz_localize(zone, ambiguous="NaT", nonexistent="NaT"))
        cuts += [(digits, at, ">=", text) for at, text in zip(moments, texts, strict=True) if np.isfinite(at)]
    return cuts


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` to `high`."""
    if not np.isfinite([low, high]).all():
        return high if np.isfinite(high) else low
    if low <= 0 <= high:
        return 0.0
    for digits in range(1, 17):
        if low <= (cut := float(f"{(low + high) / 2:.{digits}g}")) <= high:
            return cut
    return high
