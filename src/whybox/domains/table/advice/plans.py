"""Plans: an option for each block, or -1 where the block stays. A plan's `owner` is a position in a query."""

from typing import NamedTuple

import numpy as np

from whybox.maths.hashing import mix, row_keys


class Plans(NamedTuple):
    owner: np.ndarray
    options: np.ndarray  # plans × blocks

    def take(self, at: np.ndarray) -> "Plans":
        return Plans(self.owner[at], self.options[at])

    def setting(self, at: np.ndarray, block: np.ndarray, option: np.ndarray | int) -> "Plans":
        """The plans `at`, each with one block at another option."""
        plans = self.take(at)
        plans.options[np.arange(len(at)), block] = option
        return plans

    @property
    def counts(self) -> np.ndarray:
        return np.asarray((self.options >= 0).sum(axis=1))

    def best(self, keys: list[np.ndarray], most: int) -> np.ndarray:
        """Up to `most` plans of each row, no two with the same blocks. The first key counts most."""
        order = np.lexsort([*keys[::-1], self.owner])
        kinds = mix(row_keys((self.options >= 0).astype(np.int8))) + self.owner.astype(np.uint64)
        order = order[np.sort(np.unique(kinds[order], return_index=True)[1])]
        owners = self.owner[order]
        return order[np.arange(len(order)) - np.searchsorted(owners, owners) < most]


def joined(parts: list[Plans]) -> Plans:
    return Plans(*map(np.concatenate, zip(*parts, strict=True)))
