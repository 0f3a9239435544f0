"""Choose the inputs to show."""

import numpy as np
import pandas as pd


def in_turn(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The first row of each group, then the second of each, and so on. They come back in order of group."""
    turns = pd.Series(rows).groupby(groups[rows]).cumcount().to_numpy()
    kept = rows[np.argsort(turns, kind="stable")][:count]
    return kept[np.argsort(groups[kept], kind="stable")]
