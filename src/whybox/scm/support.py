"""A summary of the training rows, against which later rows and what-ifs are held. It keeps no row."""

from dataclasses import dataclass

import numpy as np

from whybox.core.features import DATE_PARTS, Features
from whybox.maths.additive import Sample
from whybox.tags import stored

BINS = 8
FEWEST_ROWS = 3


@stored("support")
@dataclass(frozen=True)
class Support:
    edges: np.ndarray  # features × bin edges
    shares: np.ndarray  # features × bins; the last is for missing cells
    pairs: np.ndarray  # values × values: did the two occur together?
    sizes: np.ndarray

    @classmethod
    def of(
        cls, table: Features, values: np.ndarray, weights: np.ndarray, sample: Sample, sizes: np.ndarray
    ) -> "Support":
        edges = np.full((values.shape[1], BINS - 1), np.finfo(float).max)
        for at, feature in enumerate(table.features):
            known = values[np.isfinite(values[:, at]), at]
            if feature.kind == "category":
                edges[at] = np.arange(BINS - 1) - 0.5
            elif feature.kind not in DATE_PARTS and len(
                known
            ):  # later rows have later dates, which is no drift
                edges[at] = np.quantile(known, np.arange(1, BINS) / BINS) + 1e-6 * feature.spread
        hot = _hot(sample.codes, sizes)
        return cls(edges, _shares(edges, values, weights), hot.T @ hot >= FEWEST_ROWS, sizes)

    def drift(self, values: np.ndarray) -> np.ndarray:
        """For each feature, the total variation between these rows and the fit's."""
        return np.abs(_shares(self.edges, values, np.ones(len(values))) - self.shares).sum(axis=1) / 2

    def covers(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Did each changed value occur in the fit beside each of the row's other values?"""
        hot = _hot(new, self.sizes)
        changed = hot * np.repeat(old != new, self.sizes, axis=1)
        return ((changed @ ~self.pairs) * hot).sum(axis=1) == 0


def _hot(codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    hot = np.zeros((len(codes), sizes.sum()), dtype=np.float32)
    hot[np.arange(len(codes))[:, None], codes + (np.cumsum(sizes) - sizes)] = 1
    return hot


def _shares(edges: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = np.zeros((len(edges), BINS + 1))
    for at, column in enumerate(values.T):
        bins = np.where(np.isnan(column), BINS, np.searchsorted(edges[at], column))
        shares[at] = np.bincount(bins, weights, BINS + 1)
    return shares / max(weights.sum(), 1e-12)
