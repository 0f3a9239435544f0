"""What a fit will cost, before the model is asked."""

import numpy as np

from whybox.blackbox.fingerprint import MOST_REPEATED
from whybox.core.joined import FieldConcepts


def fit_queries(
    rows: int, codes: np.ndarray, sizes: np.ndarray, members: list[FieldConcepts], sample: int
) -> int:
    """About the most inputs that the model gets: the `rows`, edits for flows and typical scores, and repeats.

    `codes` are those of the rows that are fitted on, as far as they are known.
    """
    edits, flowing = sizes - 1.0, np.ones(len(sizes), bool)
    for member in members:
        concepts, own = member.concepts, codes[:, member.places]
        others = (concepts.settable - (own < concepts.settable)) * ((own != concepts.stuck) | (own < 0))
        edits[member.places], flowing[member.places] = (
            others.mean(axis=0) * concepts.versions,
            ~concepts.probes,
        )
    measured = min(rows, sample // 5) * edits.sum() + min(len(codes), sample) * edits[flowing].sum()
    return rows + int(measured) + MOST_REPEATED
