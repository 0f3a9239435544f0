"""Keys and noise that depend on a row's content alone, and so not on its batch, its place or its worker."""

from functools import cache

import numpy as np
import pandas as pd


def mix(keys: np.ndarray) -> np.ndarray:
    """Scramble keys with SplitMix64's finaliser."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


@cache
def _multipliers(count: int) -> np.ndarray:
    return mix(np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)) | np.uint64(1)


def row_keys(rows: np.ndarray) -> np.ndarray:
    """Hash each row of whole or real numbers to a 64-bit key."""
    if rows.dtype.kind == "f":
        # Single precision, so that a number keeps its key after a trip through a text file.
        single = np.nan_to_num(rows, nan=-1e30).clip(-1e38, 1e38).astype(np.float32) + np.float32(0)
        rows = single.view(np.int32)
    return np.einsum("nk,k->n", rows, _multipliers(rows.shape[1]).view(np.int64)).view(np.uint64)


def uniform(keys: np.ndarray, stream: int | np.ndarray) -> np.ndarray:
    """Return a number in [0, 1) for each key; each `stream` gives others."""
    salt = (np.atleast_1d(stream).astype(np.uint64) + np.uint64(1)) * np.uint64(0xD1B54A32D192ED03)
    return (mix(keys + salt) >> np.uint64(11)) / 2.0**53


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the position of one holder of each distinct key, and for each key its number among those."""
    groups, found = pd.factorize(keys)
    holders = np.empty(len(found), dtype=np.intp)
    holders[groups] = np.arange(len(keys))
    return holders, groups
