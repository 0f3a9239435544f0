"""Find the edges whose direction the data settle. A learner may point the others either way."""

from itertools import combinations

import numpy as np

from whybox.maths.independence import dependence
from whybox.structure.knowledge import Knowledge
from whybox.structure.pc import MOST_CONDITIONS


def compelled_edges(arrows: np.ndarray, codes: np.ndarray, knowledge: Knowledge, alpha: float) -> np.ndarray:
    """Mark those of a graph's `arrows` that a collider in the data, or the expert's knowledge, compels.

    a → c ← b counts only if a and b are independent given their parents, and not once c is given too.
    """
    joined = arrows | arrows.T
    marks = joined.copy()
    for effect, causes in enumerate(arrows.T):
        for one, other in combinations(np.flatnonzero(causes).tolist(), 2):
            if joined[one, other]:
                continue
            given = np.flatnonzero(arrows[:, [one, other]].any(axis=1)).tolist()[:MOST_CONDITIONS]
            apart, beside = (dependence(codes, one, other, each)[0] for each in (given, [*given, effect]))
            if beside < alpha < apart:
                marks[effect, [one, other]] = False
    marks = knowledge.impose(marks)
    return arrows & marks & ~marks.T
