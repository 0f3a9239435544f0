"""Batches for a graph that was exported for a certain number of rows."""

from collections.abc import Iterator

import numpy as np


def padded(rows: int, least: int, most: int | None) -> Iterator[tuple[np.ndarray | slice, int]]:
    """The rows of each batch, and how many of them count. A short batch gets its last row again."""
    for start in range(0, rows, most or rows):
        count = min(most or rows, rows - start)
        whole = slice(start, start + count)
        yield (whole if count >= least else np.arange(start, start + least).clip(max=rows - 1)), count
