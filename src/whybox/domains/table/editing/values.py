"""The candidate values of a block: a column, or columns that are tied and so move as one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.core.features import moderate
from whybox.domains.table.cells import Cells, excerpt, labels_of, positions
from whybox.domains.table.constraints.fitted import FittedConstraints
from whybox.tags import stored

POOL = 256  # real values of a column, or donors for a value of a concept; a run file holds them
STEPS = 8  # round figures lie this close, at least, within a column's spread
COARSE = 6  # quantiles in the first look at a column, beside as many even steps


@stored("block")
@dataclass(frozen=True)
class Block:
    """Options rise along `axis`, the column that orders them. Without one, the commonest comes first."""

    options: pd.DataFrame
    coarse: np.ndarray  # the options that a search tries first
    axis: str | None = None
    spread: float = 1.0
    percentiles: np.ndarray | None = None  # of each option, where ties count half; an old run has none

    @classmethod
    def of(cls, frame: pd.DataFrame, names: list[str], constraints: FittedConstraints) -> "Block":
        """Round figures for a number that has a continuous range, and otherwise real values."""
        cells, span = Cells.of(frame), constraints.ranges.get(names[0])
        axis = next((n for n in names if len(cells.kind(n).order or ()) > 2 or cells.is_amount(n)), None)
        along = np.zeros(cells.size) if axis is None else ordinal(cells, axis)
        codes, rows = constraints.codes.get(axis or "", []), cells.commonest(names)
        known = np.sort(along[np.isfinite(along) & ~np.isin(along, codes)])
        if span and cells.kind(names[0]).name == "number":
            places = np.setdiff1d(round_figures(known, span.step).clip(span.low, span.high), codes)
            options = pd.DataFrame({names[0]: places})
        else:
            rows = rows[np.isfinite(along[rows]) & cells.take(rows).complete(names)][:POOL]
            rows = rows[np.argsort(along[rows], kind="stable")]
            options, places = excerpt(frame, rows, names), along[rows]
        coarse = np.arange(len(options))
        if axis is not None and len(options) > 2 * COARSE:
            quantiles = np.quantile(known, (np.arange(COARSE) + 0.5) / COARSE)
            typical = np.searchsorted(places, quantiles).clip(max=len(places) - 1)
            coarse = np.union1d(typical, np.linspace(0, len(places) - 1, COARSE).round().astype(int))
        below = np.mean([known.searchsorted(places, side) for side in ("left", "right")], axis=0)
        return cls(options, coarse, axis, float(known.std()) or 1.0, 100 * below / len(known))

    @cached_property
    def columns(self) -> list[str]:
        return list(labels_of(self.options))

    def places(self, cells: Cells) -> np.ndarray:
        """Each row along the axis, in standard deviations; NaN if there is no axis, or the cell is empty."""
        return np.full(cells.size, np.nan) if self.axis is None else ordinal(cells, self.axis) / self.spread


def ordinal(cells: Cells, name: str) -> np.ndarray:
    """A column's numbers, or each cell's position among ordered categories."""
    order = cells.kind(name).order
    return positions(cells[name], order) if order else moderate(cells[name])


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
