"""The data dictionary: what a table's columns mean, and the words for their names and cells."""

import math
import re
import string
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from whybox.errors import WhyboxError
from whybox.io.concepts import spelling
from whybox.outputs.numbers import amount
from whybox.tags import stored

CURRENCIES = ("$", "€", "£", "¥", "₹")  # units that stand before their figure
PLURAL = r"^([a-z]{3,})(?<![su])(?<!ie)(?<!che)s\b"  # the regular kind, as in "hours a week"


@stored("declared-column")
@dataclass(frozen=True)
class Column:
    """What one column of a table means. Rules and results' frames keep its own name.

    Args:
        label: What sentences call it.
        unit: What they write beside its figures.
        special: The words for each code. A code is no quantity, and advice never leads into or out of one.
            If all of a column's values are listed, they are its categories.
        range: The lowest and highest figure that an edit or advice may write.
        cost: How hard it is to change, as a multiple of other columns.

    Example:
        >>> since = Column("time since the last inquiry", "months", {-7: "no inquiry"}, range=(0, 24))
        >>> since.words(3), since.words(-7)
        ('3 months', '“no inquiry”')
    """

    label: str | None = None
    unit: str | None = None
    special: Mapping[Any, str] = field(default_factory=dict)
    range: Sequence[float] | None = None
    cost: float = 1

    def __post_init__(self) -> None:
        for name in ("label", "unit"):
            if not isinstance(getattr(self, name), str | None):
                raise WhyboxError(f"Expected {name} to be text, got {getattr(self, name)!r}.")
        special = {} if self.special is None else self.special
        if not isinstance(special, Mapping) or not all(isinstance(each, str) for each in special.values()):
            raise WhyboxError(f"Expected special to map codes to words, as {{-7: 'none'}}, got {special!r}.")
        object.__setattr__(self, "special", {_code(code): words for code, words in special.items()})
        if self.range is not None:
            ends = list(self.range) if hasattr(self.range, "__len__") else []
            if len(ends) != 2 or not all(isinstance(each, Real) for each in ends) or not ends[0] <= ends[1]:
                raise WhyboxError(f"Expected range to be a low and a high number, got {self.range!r}.")
            object.__setattr__(self, "range", tuple(map(_code, ends)))
        if not isinstance(self.cost, Real) or not 0 < float(self.cost) < math.inf:
            raise WhyboxError(f"Expected cost to be a positive number, got {self.cost!r}.")

    def words(self, cell: object) -> str:
        """A cell for a reader: the words for a code, or a figure with its unit."""
        figure = amount(cell)
        if self.special and (words := self._spelt.get(spelling(cell))) is not None:
            return f"“{words}”" if words else figure
        if not self.unit or not re.fullmatch(r"−?\d[\d,.e+-]*", figure):
            return figure
        if self.unit in CURRENCIES:
            return re.sub(r"(?=\d)", self.unit, figure, count=1)
        unit = re.sub(PLURAL, r"\1", self.unit) if figure == "1" else self.unit
        return figure + " " * (unit != "%") + unit

    def span(self, low: object, high: object) -> str:
        """For instance "3 to 8 months"."""
        first = self.words(low) if self.unit in CURRENCIES else amount(low)
        return self.words(low) if amount(low) == amount(high) else f"{first} to {self.words(high)}"

    def is_special(self, cells: np.ndarray) -> np.ndarray:
        """Whether each of a column's numbers is a code."""
        return np.isin(cells, np.array([e for e in self.special if not isinstance(e, str)], cells.dtype))

    def allows(self, cells: np.ndarray) -> np.ndarray:
        """Whether each is within the range, a code, or empty."""
        low, high = self.range or (-np.inf, np.inf)
        return ~((cells < low) | (cells > high)) | self.is_special(cells)

    @cached_property
    def _spelt(self) -> dict[str, str]:
        return {spelling(code): words for code, words in self.special.items()}


class Dictionary(dict[str, Column]):
    """Columns by their names as text. One that is not listed has an entry that says nothing."""

    def __missing__(self, name: Hashable) -> Column:
        return self.get(str(name), Column())

    def label(self, name: Any) -> str:
        """What a sentence calls a column. An array's columns have only positions."""
        return self[name].label or (name if isinstance(name, str) else f"column {name}")

    def worded(self, piece: tuple[Any, object, object]) -> tuple[Any, object, object]:
        """A column's name with its old and new cell, as a sentence writes them."""
        name, old, new = piece
        if name is None or (entry := self.get(str(name))) is None:
            return piece
        if entry.label and entry.label != name:
            name = entry.label + " at" * (entry.words(new)[:1] in set(string.digits).union("−", CURRENCIES))
        return name, entry.words(old), entry.words(new)


def _code(given: Any) -> Any:
    """A number as a number, even from a TOML file, whose keys are all text."""
    with suppress(ValueError, TypeError):
        number = float(given)
        return int(number) if number.is_integer() else number
    return given
