"""Results that only named concepts have."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from whybox.results.edits import EditBatch
from whybox.results.sentences import Change


@dataclass(frozen=True, eq=False)
class NamedParts:
    """The part of `Explanations` that comes from the graph, for N rows, A alternatives and K classes."""

    threshold: float | None
    unexplained: np.ndarray | None  # N × K; None where the rows' own scores are not known
    paths: list[tuple[str, ...]]
    path: np.ndarray  # N × A, positions in `paths`
    indirect: np.ndarray  # N × A
    fewest: Callable[[int], Change | None]
    edits_of_fewest: list[EditBatch]  # it grows as `fewest` is called
    with_context: bool = False  # is the context among what explains the score?


@dataclass(frozen=True, eq=False)
class Proposal:
    """A concept that the named ones lack. Both completeness figures are from rows that did not shape it."""

    description: str
    completeness_before: float
    completeness_after: float
    values: pd.Series = field(repr=False)  # 0 or 1 for each input: a column to add to the labels

    @property
    def gain(self) -> float:
        return self.completeness_after - self.completeness_before

    def __str__(self) -> str:
        change = f"{self.completeness_before:.2f} → {self.completeness_after:.2f}"
        return f"{self.description} (completeness {change})"
