"""Repairing edits of concepts that are rules, for which a shift of the mean often misses the rule."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from whybox.scm.hashing import uniform
from whybox.scm.table import Table

MOST_DONORS = 200
TRIES = 6
TRIAL_ROWS = 400
SURE = 3.0  # the teacher's log-odds above which an edit is clear of the rule's boundary
RULE_RECALL = 0.75  # a teacher that finds fewer of a value's rows cannot judge an edit

Read = Callable[[np.ndarray], np.ndarray]
"""From a table's values to the teacher's logits."""


def margins(logits: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """By how much the teacher prefers `codes` to the next value. Values are the last axis of `logits`."""
    own = np.arange(logits.shape[-1]) == codes[..., None]
    return np.where(own, logits, 0).sum(axis=-1) - np.where(own, -np.inf, logits).max(axis=-1)


@dataclass(frozen=True)
class Donors:
    concept: int
    features: np.ndarray  # those that the teacher reads this concept from
    values: np.ndarray  # donors × all features
    codes: np.ndarray  # each donor's value of the concept

    def repair(
        self,
        table: Table,
        read: Read,
        edited: np.ndarray,
        wanted: np.ndarray,
        rules: list[int],
        keys: np.ndarray,
    ) -> np.ndarray:
        """Each row as it is, or with a similar donor's features: the first that shows `wanted` clearly.

        Failing that, the best one. An edit that leaves the other `rules` as wanted is preferred.
        """

        def merit(candidate: np.ndarray, rows: np.ndarray) -> np.ndarray:
            found = margins(read(candidate)[:, rules], wanted[rows][:, rules])
            own = found[:, rules.index(self.concept)]
            return 2 * (own > 0) + 2 * (own > SURE) + (found > 0).all(axis=1)

        best, merits = edited.copy(), merit(edited, np.arange(len(edited)))
        rows = np.flatnonzero((merits < 5) & np.isin(wanted[:, self.concept], self.codes))
        ranked = self._similar(table, edited[rows], wanted[rows, self.concept], keys[rows])
        for turn in range(ranked.shape[1]):
            candidate = edited[rows]
            candidate[:, self.features] = self.values[ranked[:, turn]][:, self.features]
            found = merit(candidate, rows)
            better = found > merits[rows]
            best[rows[better]], merits[rows[better]] = candidate[better], found[better]
            rows, ranked = rows[merits[rows] < 5], ranked[merits[rows] < 5]
        return best

    def _similar(self, table: Table, values: np.ndarray, codes: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Donors ranked on the other features only: on the concept's own, the nearest sit on the boundary."""
        others = ~np.isin(table.owners, self.features)
        own, theirs = table.design(values)[:, others], table.design(self.values)[:, others]
        distance = ((theirs**2).sum(axis=1) - 2 * own @ theirs.T).round(6)
        # Noise as large as a typical distance spreads the rows over the donors, so that few cannot sway a mean.
        noise = uniform(keys[:, None], np.arange(len(theirs))) * (2 * others.sum() + 1)
        return np.argsort(distance + noise + 1e9 * (codes[:, None] != self.codes), axis=1)[:, :TRIES]


def fit_donors(
    concept: int,
    read: Read,
    shifted: Callable[[np.ndarray, np.ndarray], np.ndarray],
    values: np.ndarray,
    codes: np.ndarray,
    crossed: np.ndarray,
    setting: np.ndarray,
    free: np.ndarray,
    rng: np.random.Generator,
) -> Donors | None:
    """Donors if the teacher misses the concept in shifted rows far more often than in real ones, else None.

    `codes` and `crossed` are this concept's labels and cross-fitted logits, and `setting` holds the other
    concepts and the context. `shifted(rows, like)` moves rows to the concepts of the rows `like`.
    """
    pools = [rng.permutation(np.flatnonzero(codes == value)) for value in np.unique(codes[codes >= 0])]
    if len(pools) < 2:
        return None
    recalls = np.array([np.mean(margins(crossed[pool], codes[pool]) > 0) for pool in pools])
    if recalls.mean() < RULE_RECALL:
        return None
    givers = np.concatenate([np.resize(pool, TRIAL_ROWS) for pool in pools])
    takers = np.concatenate([_matched(np.resize(pool, TRIAL_ROWS), codes, setting, rng) for pool in pools])

    def success(rows: np.ndarray) -> np.ndarray:
        return (margins(read(rows)[:, concept], codes[givers]) > 0).reshape(len(pools), -1).mean(axis=1)

    misses = 1 - success(shifted(takers, givers))
    trials = np.array([len(np.unique(each)) for each in takers.reshape(len(pools), -1)])
    if not (misses - 2 * np.sqrt(misses * (1 - misses) / trials) > 2 * (1 - recalls) + 0.01).any():
        return None
    # Start from the donor, and give the row back each feature that the concept can do without.
    mixed, needed = np.where(free, values[givers], values[takers]), []
    bar = success(mixed).mean()
    for feature in np.flatnonzero(free):
        tried = mixed.copy()
        tried[:, feature] = values[takers, feature]
        if success(tried).mean() < bar - 0.02:
            needed.append(feature)
        else:
            mixed = tried
    whole = np.isfinite(values[:, needed]).all(axis=1)
    kept = np.concatenate([pool[whole[pool]][:MOST_DONORS] for pool in pools])
    return Donors(concept, np.array(needed), values[kept], codes[kept]) if needed and len(kept) else None


def _matched(
    rows: np.ndarray, codes: np.ndarray, setting: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each row, one with another value in a like setting: a teacher also reads a concept from its relatives."""
    others = rng.permutation(np.flatnonzero((codes != codes[rows[0]]) & (codes >= 0)))[:2000]
    distance = cdist(setting[rows], setting[others], "sqeuclidean") if setting.shape[1] else 0
    return others[np.argmin(distance + 0.5 * rng.random((len(rows), len(others))), axis=1)]
