"""What advice may change in a table: each column or set of tied ones, and the values it may be given."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.core.features import DATE_PARTS, Features, moderate
from whybox.domains.table.cells import Cells, labels_of
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing.moves import Block
from whybox.domains.table.rules.ranges import ValueRange, is_continuous
from whybox.tags import stored

STEPS = 8  # round figures lie this close, at least, within a column's spread
QUANTILES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)  # the first look at a column, beside as many even steps
MOST_COARSE = 2 * len(QUANTILES)


@stored("lever")
@dataclass(frozen=True)
class Lever:
    """Columns that move as one. Options rise along `axis`, the column that orders them, if one does."""

    options: pd.DataFrame
    coarse: np.ndarray  # the options that a search tries first
    axis: str | None = None
    spread: float = 1.0

    @cached_property
    def columns(self) -> list[str]:
        return list(labels_of(self.options))

    def places(self, cells: Cells) -> np.ndarray:
        """Each row along the axis, in standard deviations; NaN if there is no axis, or the cell is empty."""
        return np.full(cells.size, np.nan) if self.axis is None else ordinal(cells, self.axis) / self.spread


@stored("levers")
@dataclass(frozen=True)
class Levers:
    each: list[Lever]
    ranges: dict[str, ValueRange]  # of the derived columns
    commonest: pd.DataFrame  # one cell of each column that advice reads

    @cached_property
    def kinds(self) -> Cells:
        """Cells whose kinds those of later rows must have."""
        return Cells.of(self.commonest)


def fit_levers(
    frame: pd.DataFrame, constraints: FittedConstraints, read: Collection[str], categorical: Collection[str]
) -> Levers:
    """Of the freed columns, but no date, identifier or derived one. Concepts read the columns `read`."""
    cells, labels, table = Cells.of(frame), labels_of(frame), Features.of(frame)
    derived = [each.column for each in constraints.formulas]
    usable = [str(table.name(at)) for at, each in enumerate(table.features) if each.kind not in DATE_PARTS]
    declared = constraints.declared
    names = [n for n in usable if n in declared.freed and n not in derived and _is_plain(cells, n)]
    blocks = [block for block in constraints.blocks(names) if all(_is_plain(cells, each) for each in block)]
    levers = [_lever(frame, cells, block, categorical) for block in blocks]
    needed = {*read, *constraints.columns, *declared.fixed, *declared.freed}
    commonest = {label: _commonest(frame[label]) for name, label in labels.items() if name in needed}
    ranges = {name: ValueRange.of(cells, name) for name in derived}
    return Levers([each for each in levers if len(each.options)], ranges, pd.DataFrame(commonest))


def ordinal(cells: Cells, name: str) -> np.ndarray:
    """A column's numbers, or each cell's position among ordered categories."""
    order = cells.kind(name).order
    if not order:
        return moderate(cells[name])
    places = pd.Index(order, dtype=object).get_indexer(pd.Index(cells[name], dtype=object))
    return np.where(places < 0, np.nan, places)


def round_figures(values: np.ndarray, unit: float = 0.0) -> np.ndarray:
    """Multiples of 1 or 5 times a power of ten, and of `unit`, within the values' range."""
    low, quarter, middle, three_quarters, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    spread = min(values.std(), three_quarters - quarter or np.inf)
    first, last = np.arcsinh((np.array([low, high]) - middle) / spread)
    points = middle + spread * np.sinh(np.linspace(first, last, int((last - first) * 40 * STEPS) + 2))
    # The step is small beside the spread, or a value's distance from the middle; and beside the value itself.
    widest = np.minimum(np.maximum(spread, np.abs(points - middle)), np.maximum(np.abs(points), spread / 4))
    widest = np.maximum(widest / STEPS, unit)
    power = 10.0 ** np.floor(np.log10(widest) + 1e-9)
    step = power * np.where(widest >= 5 * power, 5, 1)
    multiples = np.round(points / step).clip(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9))
    # By way of text, so that three steps of 0.1 are 0.3.
    figures = np.unique([float(f"{each:.14g}") for each in np.unique(multiples * step)]) + 0.0
    return figures[(figures >= low) & (figures <= high)]


def _is_plain(cells: Cells, name: str) -> bool:
    return cells.kind(name).name in ("number", "flag", "text")


def _commonest(column: pd.Series) -> pd.Series:
    return column.mode().iloc[:1].reindex([0])


def _lever(frame: pd.DataFrame, cells: Cells, block: list[str], categorical: Collection[str]) -> Lever:
    labels = [labels_of(frame)[name] for name in block]
    axis = next((name for name in block if _has_order(cells, name, name in categorical)), None)
    along = np.zeros(cells.size) if axis is None else ordinal(cells, axis)
    known = along[np.isfinite(along)]
    if block == [axis] and is_continuous(cells, block[0]):
        places = round_figures(known, ValueRange.of(cells, block[0]).step)
        options = pd.DataFrame({labels[0]: places})
    else:
        rows = Block.of(cells, block, continuous=False).options
        rows = rows[np.isfinite(along[rows]) & frame[labels].iloc[rows].notna().all(axis=1).to_numpy()]
        rows = rows[np.argsort(along[rows], kind="stable")]
        options, places = frame[labels].iloc[rows].reset_index(drop=True), along[rows]
    if axis is None:
        return Lever(options, np.arange(len(options)))
    coarse = np.arange(len(places))
    if len(places) > MOST_COARSE:
        typical = np.searchsorted(places, np.quantile(known, QUANTILES)).clip(max=len(places) - 1)
        coarse = np.union1d(typical, np.linspace(0, len(places) - 1, len(QUANTILES)).round().astype(int))
    return Lever(options, coarse, axis, float(known.std()))


def _has_order(cells: Cells, name: str, coded: bool) -> bool:
    """Two values have none that matters: a change between them counts as one of category."""
    kind = cells.kind(name)
    if not kind.order and (kind.name != "number" or kind.categorical or coded):
        return False
    along = ordinal(cells, name)
    return len(np.unique(along[np.isfinite(along)])) > 2
