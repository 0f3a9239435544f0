"""A steady model's answers to edits, kept for one job whose parts ask the same questions, as in a report."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Measurements(NamedTuple):
    """A line for each edit."""

    scores: np.ndarray  # edits × versions × classes
    shares: np.ndarray  # edits × versions
    shown: np.ndarray  # edits × concepts


@dataclass(eq=False)
class Memory:
    """It holds only for edits by these `concepts` that are put to this `call`."""

    concepts: Any
    call: Any
    kept: list[tuple[pd.Index, np.ndarray, Measurements]] = field(default_factory=list)

    def recall(self, keys: np.ndarray, read: np.ndarray, at: np.ndarray, into: Measurements) -> np.ndarray:
        """Fill the lines `at` of the edits that are known, and return the positions of the other keys."""
        left = np.arange(len(keys))
        for known, was_read, held in self.kept:
            found = known.get_indexer(keys[left])
            if (hit := (found >= 0) & (was_read[found] | ~read[left])).any():
                for table, values in zip(into, held, strict=True):
                    table[at[left[hit]]] = values[found[hit]]
                left = left[~hit]
        into.shown[at[~read]] = -1
        return left

    def keep(self, keys: np.ndarray, read: np.ndarray, at: np.ndarray, found: Measurements) -> None:
        keys, first = np.unique(keys, return_index=True)
        if len(keys):
            self.kept.append(
                (pd.Index(keys), read[first], Measurements(*(each[at[first]] for each in found)))
            )
