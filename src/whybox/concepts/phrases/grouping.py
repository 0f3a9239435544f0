"""Cluster terms by their meaning and by their effect on the model."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

ALIKE = 0.1  # the least mean likeness of two groups that are joined
NEAR = 0.3  # the cosine in meaning that a term needs with the commonest of its group
NEAR_A_LINE = 0.6  # the same for a signature or a greeting, which would be lost among the words that it uses
SLIGHT = 0.1  # as a share of a strong term's effect: below it, effects count as equal


def groups_of(meanings: np.ndarray, effects: np.ndarray, lines: np.ndarray) -> list[np.ndarray]:
    """The positions of each group's terms, by average linkage on likeness in meaning × likeness in effect.

    Terms come commonest first. Those far in meaning from their cluster's commonest form groups of their own,
    so a stray word that the model takes for a class stays apart from the words that are about that class.
    """
    if len(meanings) < 2:
        return [np.arange(len(meanings))]
    centred = meanings - meanings.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)
    cosines, agreements = centred @ centred.T, agreement(effects)
    # Among many classes effects seldom agree by chance, so their agreement counts for more.
    likeness = cosines.clip(0, 1) * agreements / np.sqrt(agreements.mean())
    pairs = likeness[np.triu_indices(len(likeness), 1)]
    top = max(pairs.max(), 1)
    labels = fcluster(linkage(top - pairs, "average"), top - ALIKE, "distance")
    near = cosines >= np.where(lines[:, None] | lines, NEAR_A_LINE, NEAR)
    groups, left = [], np.ones(len(labels), dtype=bool)
    for head in range(len(labels)):
        if left[head]:
            joined = left & near[head] & (labels == labels[head])
            joined[head] = True
            groups.append(np.flatnonzero(joined))
            left &= ~joined
    return groups


def agreement(effects: np.ndarray) -> np.ndarray:
    """2 a·b / (a·a + b·b) for each pair of rows: 1 if they are equal, and 0 if orthogonal or opposed."""
    squares = (effects**2).sum(axis=1)
    slight = SLIGHT**2 * np.quantile(squares, 0.95) + 1e-12
    return ((2 * effects @ effects.T + slight) / (squares[:, None] + squares + slight)).clip(0, 1)
