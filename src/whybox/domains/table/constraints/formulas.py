"""A column that is computed from others."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints.ranges import decimals
from whybox.domains.table.rules.language import Expression
from whybox.maths.magnitudes import RELATIVE
from whybox.tags import stored


@stored("formula")
@dataclass(frozen=True)
class Formula:
    column: str
    text: str
    decimals: int | None = None  # the places that the table rounds it to
    tolerance: float = 0.0
    if_empty: float = np.nan  # what the table has where a source is empty
    if_infinite: float | None = None  # and where the formula divides by zero, unless that is infinity

    @classmethod
    def of(cls, column: str, text: str, cells: Cells) -> "Formula":
        """The formula, rounded and filled in as the table has it."""
        computed, held = Expression(text).numbers(cells), cells[column]
        both = np.isfinite(computed) & np.isfinite(held)
        spread = float(np.median(np.abs(held[both] - np.median(held[both])))) if both.any() else 0.0
        empty, infinite = _only(held[np.isnan(computed)]), _only(held[np.isinf(computed) & ~np.isinf(held)])
        exact = cls(column, text, None, RELATIVE * spread, np.nan if empty is None else empty, infinite)
        if (places := decimals(held[both])) is None:
            return exact
        rounded = replace(exact, decimals=places, tolerance=0.5 * 10.0**-places + exact.tolerance)
        return rounded if rounded.holds(cells).sum() > exact.holds(cells).sum() else exact

    @cached_property
    def expression(self) -> Expression:
        return Expression(self.text)

    @property
    def columns(self) -> list[str]:
        return [self.column, *self.expression.columns]

    @property
    def sentence(self) -> str:
        return f"{self.column} is {self.text}" + ("" if self.decimals is None else ", rounded")

    def compute(self, cells: Cells) -> np.ndarray:
        values = self._unrounded(cells)
        return values if self.decimals is None else values.round(self.decimals)

    def holds(self, cells: Cells) -> np.ndarray:
        computed, held = self._unrounded(cells), cells[self.column]
        return np.isclose(held, computed, rtol=RELATIVE, atol=self.tolerance, equal_nan=True)

    def _unrounded(self, cells: Cells) -> np.ndarray:
        values = self.expression.numbers(cells)
        values = np.where(np.isnan(values), self.if_empty, values)
        return values if self.if_infinite is None else np.where(np.isinf(values), self.if_infinite, values)


def _only(values: np.ndarray) -> float | None:
    distinct = np.unique(values)
    return float(distinct[0]) if len(distinct) == 1 else None
