"""Whether a table's edited rows are possible, and like its real ones."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from whybox.checks.verdicts import Measured
from whybox.results import Evidence

BINS = 6
MOST_LEVELS = 16
MOST_COLUMNS = 200  # those that edits move most often, and then the first
ALL_BUT_NEVER = 0.02  # of the rows that independent columns would put in a pair of bins
FEWEST_EDITS = 20


def edited_rows(evidence: Evidence) -> Iterator[Measured]:
    edits, real = evidence.edited, evidence.features
    if edits is None or real is None or real.empty or not len(edits.row):
        return
    name = evidence.names[np.bincount(edits.concept, ~edits.possible).argmax()]
    yield Measured("impossible", float(1 - edits.possible.mean()), 0.0, repr(name), name)
    culprits = _strange(real, set(evidence.categories), edits.row, edits.values, edits.beyond)
    counts = np.bincount(edits.concept)
    shares = np.bincount(edits.concept, culprits[:, 0] >= 0) / counts.clip(FEWEST_EDITS)
    name, about = evidence.names[shares.argmax()], ""
    if shares.max():
        pairs = culprits[(edits.concept == shares.argmax()) & (culprits[:, 0] >= 0)]
        pairs, times = np.unique(pairs, axis=0, return_counts=True)
        moved, other = real.columns[pairs[times.argmax()]]
        about = f"{moved} far outside its range" if moved == other else f"{moved} at odds with {other}"
    yield Measured("off_support", float(shares.max()), 0.0, f"{name!r}, most often with {about}", name)


def _strange(
    real: pd.DataFrame, categories: set[str], row: np.ndarray, edited: np.ndarray, beyond: np.ndarray
) -> np.ndarray:
    """For each edit, a moved column and another whose values real rows do not combine; or -1 twice."""
    values = real.to_numpy()
    moved = (edited != values[row]) & ~np.isnan(edited)
    columns = np.argsort(-moved.sum(axis=0), kind="stable")[:MOST_COLUMNS]
    bins = np.column_stack(
        [_bins(values[:, at], edited[:, at], real.columns[at] in categories) for at in columns]
    )
    bins += np.arange(len(columns)) * (MOST_LEVELS + 1)
    old, new = bins[: len(values)], bins[len(values) :]
    hot = np.zeros((len(old), len(columns) * (MOST_LEVELS + 1)), dtype=np.float32)
    np.put_along_axis(hot, old, 1, axis=1)
    together = hot.T @ hot
    expected = np.outer(together.diagonal(), together.diagonal()) / len(old)
    # So many are expected that, of all a row's pairs, chance empties one in a hundred edits.
    unseen = (expected > np.log(100 * len(columns))) & (together <= ALL_BUT_NEVER * expected)
    culprits = np.full((len(row), 2), -1)
    for place, at in reversed(list(enumerate(columns))):
        rows = np.flatnonzero(moved[:, at])
        before, after = old[row[rows]], new[rows]
        odd = unseen[after[:, [place]], after] & ~unseen[before[:, [place]], before]
        odd[:, place] = beyond[rows, at]
        found = odd.any(axis=1)
        culprits[rows[found], 0], culprits[rows[found], 1] = at, columns[odd.argmax(axis=1)[found]]
    return culprits


def _bins(real: np.ndarray, edited: np.ndarray, category: bool) -> np.ndarray:
    """The bin of each real and then each edited value: its level or its quantile. The last holds the rest."""
    both, levels = np.concatenate([real, edited]), pd.Series(real).value_counts().index
    if category or len(levels) <= MOST_LEVELS:
        return levels[:MOST_LEVELS].get_indexer(both) % (MOST_LEVELS + 1)
    edges = np.quantile(real[np.isfinite(real)], np.arange(1, BINS) / BINS)
    return np.where(np.isnan(both), MOST_LEVELS, np.searchsorted(edges, both))
