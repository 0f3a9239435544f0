"""Columns that occur only in some combinations: a one-hot group, or one fact written in several ways."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whybox.domains.table.cells import Cells, positions
from whybox.maths.hashing import mix, row_keys
from whybox.tags import stored


@stored("tie")
@dataclass(frozen=True)
class Tie:
    combinations: pd.DataFrame  # the commonest first, as `Cells` holds them
    sentence: str

    @classmethod
    def of(cls, cells: Cells, names: list[str], sentence: str = "") -> "Tie":
        """Each of these rows is a combination."""
        return cls(pd.DataFrame({name: _series(cells[name]) for name in names}), sentence)

    @classmethod
    def one_hot(cls, cells: Cells, names: list[str]) -> "Tie":
        """One of the columns is 1; or none, if the table has such rows, as when a level was dropped."""
        values = np.column_stack([cells[name] for name in names])
        counts = np.append((values == 1).sum(axis=0), (values == 0).all(axis=1).sum())
        order = [at for at in np.argsort(-counts, kind="stable") if at < len(names) or counts[at]]
        rows = np.eye(len(names) + 1, len(names))[order]
        if np.isnan(values).all(axis=1).any():
            rows = np.vstack([rows, np.full(len(names), np.nan)])
        how = "at most" if counts[-1] else "exactly"
        return cls(pd.DataFrame(rows, columns=names), f"a row has {how} one of {in_words(names)}")

    @cached_property
    def columns(self) -> list[str]:
        return list(self.combinations.columns)

    def holds(self, cells: Cells) -> np.ndarray:
        return self.positions(cells) >= 0

    def positions(self, cells: Cells) -> np.ndarray:
        """Of each row's combination; -1 if it has none of them."""
        if not len(self.combinations):
            return np.full(cells.size, -1)
        (known, order), keys = self._known, self._keys(cells)
        at = known.searchsorted(keys) % len(known)
        return np.where(known[at] == keys, order[at], -1)

    @cached_property
    def _known(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self._keys(self.options), return_index=True)

    def _keys(self, cells: Cells) -> np.ndarray:
        numbers = np.empty((cells.size, len(self.columns)))
        for at, name in enumerate(self.columns):
            numbers[:, at] = positions(cells[name], self._words[name]) if name in self._words else cells[name]
        bits = np.where(np.isnan(numbers), np.nan, numbers + 0.0).view(np.uint64)  # with one NaN, and one 0
        return bits[:, 0] if len(self.columns) == 1 else row_keys(mix(bits).view(np.int64))

    @cached_property
    def _words(self) -> dict[str, list[Any]]:
        texts = (name for name in self.columns if self.options[name].dtype == object)
        return {name: list(dict.fromkeys(self.options[name])) for name in texts}

    def follow(self, old: Cells, new: Cells, firm: Collection[str] = ()) -> Cells:
        """Put each broken row in the combination that best keeps what moved, then `firm`, then the rest."""
        rows = np.flatnonzero(new.differs(old, self.columns))
        rows = rows[~self.holds(new.take(rows))]
        cost = np.zeros((len(rows), self.options.size))
        for name in self.columns:
            mine, theirs = new[name][rows, None], self.options[name]
            apart = (mine != theirs) * 1.0
            if theirs.dtype != object:  # a number that no combination has goes to the nearest
                span = np.nanmax(theirs) - np.nanmin(theirs)
                apart += np.nan_to_num(np.abs(mine - theirs) / (span or 1), nan=1)
            cost += apart * np.where(new.differs(old, [name])[rows, None], 1e6, 1e3 if name in firm else 1)
        return new.put({name: self.options[name][cost.argmin(axis=1)] for name in self.columns}, rows)

    @cached_property
    def options(self) -> Cells:
        return Cells.of(self.combinations)


def in_words(names: list[str], most: int = 6) -> str:
    shown = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _series(values: np.ndarray) -> pd.Series:
    return pd.Series(values, dtype=values.dtype)
