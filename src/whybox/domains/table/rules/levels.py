"""A concept with ordered levels, each of which is a rule."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from whybox.core.declared import ELSE, Concept
from whybox.domains.table.cells import Cells
from whybox.domains.table.rules.language import Expression
from whybox.errors import WhyboxError
from whybox.outputs.numbers import amount, listed
from whybox.tags import stored


@stored("levels")
@dataclass(frozen=True)
class Levels(Expression):
    """Its `text` joins the rules. It holds of the rows that have exactly one level, as every row must."""

    levels: dict[str, str]

    @classmethod
    def of(cls, concept: Concept) -> Self:
        return cls(" or ".join(f"({rule})" for rule in concept.rules), dict(concept.levels or {}))

    def read(self, cells: Cells) -> np.ndarray:
        """The position of each row's level; -1 if it has none, or several."""
        met = self._met(cells)
        return np.where(met.sum(axis=0) == 1, met.argmax(axis=0), -1).astype(np.int8)

    def holds(self, rows: pd.DataFrame | Cells) -> np.ndarray:
        return self.read(rows if isinstance(rows, Cells) else Cells.of(rows)) >= 0

    def refusal(self, cells: Cells) -> WhyboxError:
        """Of rows among which some have no level, or several."""
        met, names = self._met(cells), np.array([repr(name) for name in self.levels])
        row = int(np.argmax(met.sum(axis=0) != 1))
        shown = cells.take(np.array([row])).to_frame()
        example = listed([f"{name} {amount(shown[cells.labels[name]].iloc[0])}" for name in self.columns])
        found = f'none. Add a level, such as "other": {ELSE!r}, which takes the rest'
        if met[:, row].any():
            found = f"{listed(list(names[met[:, row]]))}. Make their rules exclude each other"
        return WhyboxError(
            f"Expected each row to have exactly one of the levels {listed(list(names))}, but a row with "
            f"{example} has {found}, and fit again."
        )

    @cached_property
    def _rules(self) -> list[Expression | None]:
        return [None if text == ELSE else Expression(text) for text in self.levels.values()]

    def _met(self, cells: Cells) -> np.ndarray:
        """Levels × rows."""
        met = np.array([rule.holds(cells) if rule else np.zeros(cells.size, bool) for rule in self._rules])
        met[[rule is None for rule in self._rules]] = ~met.any(axis=0)
        return met
