"""Hot-deck edits: a concept that is a rule takes its features from a real row, the donor."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from whybox.core.features import Features
from whybox.maths.hashing import uniform
from whybox.supervised.reliability import margins, separation
from whybox.tags import stored

MOST_DONORS = 200  # for each value; a run file holds them
TRIES = 6  # donors for one edit, each of which costs a call of the teacher
TRIAL_ROWS = 400  # enough to tell a share to within MUST_MATTER
RANK_WEIGHT = 4.0  # a quarter of the ranks counts as much as the distance between two random rows
TYPICAL = 0.1  # a trial edit need not convince the teacher more than this share of real rows do
MUST_MATTER = 0.025  # the share of trials that must fail without a feature; fewer is the teacher's own noise
RULE_AUC = 0.95  # a weaker teacher cannot judge an edit

Read = Callable[[np.ndarray], np.ndarray]
"""From a table's values to the teacher's logits."""


@stored("donors")
@dataclass(frozen=True)
class Donors:
    concept: int
    features: np.ndarray  # those that the teacher reads this concept from
    values: np.ndarray  # donors × all features
    codes: np.ndarray  # each donor's value of the concept

    def repair(
        self,
        table: Features,
        read: Read,
        old: np.ndarray,
        shifted: np.ndarray,
        wanted: np.ndarray,
        rules: list[int],
        keys: np.ndarray,
    ) -> np.ndarray:
        """Give each shifted row the features of the first similar donor with which it shows `wanted`.

        A donor that also leaves the other `rules` as wanted is preferred. If none works, the shift stands.
        """
        best, merits = shifted.copy(), np.zeros(len(shifted))
        rows = np.flatnonzero(np.isin(wanted[:, self.concept], self.codes))
        ranked = self._similar(table, read, old[rows], wanted[rows, self.concept], keys[rows])
        for turn in range(ranked.shape[1]):
            candidate = shifted[rows]
            candidate[:, self.features] = self.values[ranked[:, turn]][:, self.features]
            shown = margins(read(candidate)[:, rules], wanted[rows][:, rules]) > 0
            found = shown[:, rules.index(self.concept)] * (1.0 + shown.all(axis=1))
            better = found > merits[rows]
            best[rows[better]], merits[rows[better]] = candidate[better], found[better]
            rows, ranked = rows[merits[rows] < 2], ranked[merits[rows] < 2]
        return best

    def _similar(
        self, table: Features, read: Read, values: np.ndarray, codes: np.ndarray, keys: np.ndarray
    ) -> np.ndarray:
        """Rank donors by nearness in the other features, and in the quantile of the teacher's margin.

        The nearest in the concept's own features would all sit on the rule's boundary, and understate it.
        """
        others = ~np.isin(table.owners, self.features)
        own, theirs = table.design(values)[:, others], table.design(self.values)[:, others]
        cost = ((theirs**2).sum(axis=1) - 2 * own @ theirs.T) / (2 * others.sum() + 1)
        row_logits, donor_logits = read(values)[:, self.concept], read(self.values)[:, self.concept]
        for value in np.unique(codes):
            rows, giving = np.flatnonzero(codes == value), self.codes == value
            depth, donor_depth = (
                margins(each, value[None]).round(6) for each in (row_logits[rows], donor_logits)
            )
            peers = np.sort(donor_depth[~giving])
            low, high = np.searchsorted(peers, depth), np.searchsorted(peers, depth, side="right") + 1
            rank = (low + (high - low) * uniform(keys[rows], self.concept)) / (len(peers) + 1)
            places = np.full(len(giving), 1e9)
            places[giving] = (rankdata(donor_depth[giving], "ordinal") - 0.5) / giving.sum()
            cost[rows] += RANK_WEIGHT * np.abs(rank[:, None] - places)
        return np.argsort(cost.round(6), axis=1, kind="stable")[:, :TRIES]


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
    """Return donors if the teacher misses the concept far more often in shifted rows than in real ones.

    `codes` and `crossed` are this concept's labels and cross-fitted logits, and `setting` holds the other
    concepts and the context. `shifted(rows, like)` moves rows to the concepts of the rows `like`.
    """
    pools = [rng.permutation(np.flatnonzero(codes == value)) for value in np.unique(codes[codes >= 0])]
    if len(pools) < 2:
        return None
    real = [margins(crossed[pool], codes[pool]) for pool in pools]
    known = np.concatenate(pools)
    areas = [
        separation(margins(crossed[known], codes[pool[:1]]), codes[known] == codes[pool[0]])[0]
        for pool in pools
    ]
    if np.mean(areas) < RULE_AUC:
        return None
    bars = np.zeros(crossed.shape[1])
    bars[codes[[pool[0] for pool in pools]]] = [np.quantile(each, TYPICAL) for each in real]
    givers = np.concatenate([np.resize(pool, TRIAL_ROWS) for pool in pools])
    takers = np.concatenate([_matched(np.resize(pool, TRIAL_ROWS), codes, setting, rng) for pool in pools])

    def success(rows: np.ndarray) -> np.ndarray:
        found = margins(read(rows)[:, concept], codes[givers])
        return (found > np.minimum(bars, 0)[codes[givers]]).reshape(len(pools), -1).mean(axis=1)

    # Were the features a mean plus noise, shifted rows would be missed as often as real ones.
    misses = 1 - success(shifted(takers, givers))
    expected = np.minimum([np.mean(each <= 0) for each in real], TYPICAL)
    trials = np.array([len(np.unique(each)) for each in takers.reshape(len(pools), -1)])
    error = np.sqrt(misses * (1 - misses) / trials + expected / [len(pool) for pool in pools])
    if not (misses - 2.5 * error > 1.5 * expected + 0.02).any():
        return None
    needed = _needed(values[takers], values[givers], free, lambda rows: float(success(rows).mean()))
    whole = np.isfinite(values[:, needed]).all(axis=1)
    whole[known] &= margins(read(values[known])[:, concept], codes[known]) > 0
    kept = np.concatenate([pool[whole[pool]][:MOST_DONORS] for pool in pools])
    return Donors(concept, np.array(needed), values[kept], codes[kept]) if needed and len(kept) else None


def _needed(
    rows: np.ndarray, donors: np.ndarray, free: np.ndarray, success: Callable[[np.ndarray], float]
) -> list[int]:
    """Return the features that must come from the donor, by backward elimination."""
    mixed, needed = np.where(free, donors, rows), []
    reached = success(mixed)
    for feature in np.flatnonzero(free).tolist():
        tried = mixed.copy()
        tried[:, feature] = rows[:, feature]
        if (found := success(tried)) < reached - MUST_MATTER:
            needed.append(feature)
        else:
            mixed, reached = tried, found
    return needed


def _matched(
    rows: np.ndarray, codes: np.ndarray, setting: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Match each row with one that has another value, and similar other concepts and context."""
    others = rng.permutation(np.flatnonzero((codes != codes[rows[0]]) & (codes >= 0)))[:2000]
    distance = cdist(setting[rows], setting[others], "sqeuclidean") if setting.shape[1] else 0
    return others[np.argmin(distance + 0.5 * rng.random((len(rows), len(others))), axis=1)]
