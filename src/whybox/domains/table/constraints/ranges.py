"""The values that an edit may write in a column: those within the data's range, at its precision."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whybox.core.dictionary import Column
from whybox.core.features import moderate
from whybox.domains.table.cells import Cells
from whybox.tags import stored

DAY, SECOND = (pd.Timedelta(1, unit) / pd.Timedelta(1, "us") for unit in "Ds")


@stored("domain")
@dataclass(frozen=True)
class ValueRange:
    """A range of numbers or dates. `step` is the unit that all are multiples of, or 0 if there is none."""

    low: float
    high: float
    step: float

    @classmethod
    def of(cls, cells: Cells, name: str, entry: Column) -> "ValueRange":
        """Of the cells that are no codes, within the range that the dictionary's `entry` states."""
        known = cells[name][np.isfinite(cells[name]) & ~entry.is_special(cells[name])]
        if not len(known):
            return cls(np.nan, np.nan, 0.0)
        if cells.kind(name).name == "date":
            step = SECOND if (known % DAY).any() else DAY
        else:
            step = 0.0 if (places := decimals(known)) is None else 10.0**-places
        least, most = entry.range or (-np.inf, np.inf)
        low, high = np.clip([float(known.min()), float(known.max())], least, most)
        return cls(float(low), float(high), step)

    def snap(self, values: np.ndarray) -> np.ndarray:
        """The nearest values in the range."""
        if self.step >= 1:
            values = np.round(values / self.step) * self.step
        elif self.step:
            values = np.round(values, round(-np.log10(self.step)))
        return values.clip(self.low, self.high)


def decimals(values: np.ndarray) -> int | None:
    """The fewest decimal places that write all these finite numbers, if a few do."""
    slack, values = 2 * np.finfo(values.dtype).eps, values[np.isfinite(moderate(values))]
    for places in range(np.finfo(np.float32).precision + 1):
        if all((np.abs(v.round(places) - v) <= slack * np.abs(v)).all() for v in (values[:50], values)):
            return places
    return None
