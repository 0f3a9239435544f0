"""Cluster terms by their meaning and by their effect on the model."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

ALIKE = 0.3  # the least mean likeness of two groups that are joined
NEAR = 0.25  # the cosine in meaning that a term needs with the mean of the rest of its group
NEAR_A_LINE = 0.6  # the same for a signature or a greeting, which would be lost among the words that it uses
STRONG = 0.95  # the quantile of the effects from which a term is strong
STRONGER = 1.5  # how many times a strong term's effect must be the next one's, to stand apart from it
SLIGHT = 0.1  # as a share of a strong term's effect: below it, effects count as equal


def groups_of(meanings: np.ndarray, effects: np.ndarray, lines: np.ndarray) -> list[np.ndarray]:
    """The positions of each group's terms, by average linkage on likeness in meaning × likeness in effect.

    Terms that are far in meaning from the rest of their cluster then form groups of their own. So a stray
    word that the model takes for a class stays apart from the words that are about that class.
    """
    if len(meanings) < 2:
        return [np.arange(len(meanings))]
    centred = meanings - meanings.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)
    cosines, agreements = centred @ centred.T, agreement(effects)
    # Among many classes effects seldom agree by chance, so their agreement counts for more.
    likeness = cosines.clip(0, 1) * agreements / agreements.mean()
    pairs = likeness[np.triu_indices(len(likeness), 1)]
    top = max(pairs.max(), 1)
    labels = fcluster(linkage(top - pairs, "average"), top - ALIKE, "distance")
    least = np.where(lines, NEAR_A_LINE, NEAR)
    sizes = np.linalg.norm(effects, axis=1)
    clusters = (e for each in np.unique(labels) for e in _by_size(np.flatnonzero(labels == each), sizes))
    return [group for each in clusters for group in _split(each, cosines, least)]


def _by_size(members: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    """Set apart the terms that are strong among all, and much stronger than the rest of their cluster."""
    ranked = members[np.argsort(-sizes[members], kind="stable")]
    steps = sizes[ranked[:-1]] > np.maximum(STRONGER * sizes[ranked[1:]], np.quantile(sizes, STRONG))
    return [np.sort(each) for each in np.split(ranked, np.flatnonzero(steps) + 1)]


def _split(members: np.ndarray, cosines: np.ndarray, least: np.ndarray) -> list[np.ndarray]:
    """Take out, the farthest first, each term whose cosine with the mean of the others is below `least`."""
    kept = members
    while len(kept) > 1:
        among = cosines[np.ix_(kept, kept)].astype(float)
        own, dots = among.diagonal(), among.sum(axis=1) - among.diagonal()
        margins = dots / np.sqrt((among.sum() - 2 * dots - own).clip(1e-9)) - least[kept]
        if margins.min() >= 0:
            break
        kept = np.delete(kept, len(kept) - 1 - margins[::-1].argmin())
    strays = np.setdiff1d(members, kept)
    return [kept, *(_split(strays, cosines, least) if len(strays) else [])]


def agreement(effects: np.ndarray) -> np.ndarray:
    """2 a·b / (a·a + b·b) for each pair of rows: 1 if they are equal, and 0 if orthogonal or opposed."""
    squares = (effects**2).sum(axis=1)
    slight = SLIGHT**2 * np.quantile(squares, STRONG) + 1e-12
    return ((2 * effects @ effects.T + slight) / (squares[:, None] + squares + slight)).clip(0, 1)
