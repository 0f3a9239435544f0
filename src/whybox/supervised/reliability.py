"""Checks on the labels: too few, unpredictable from the inputs, or taken only from alerts."""

from dataclasses import replace

import networkx as nx
import numpy as np
from scipy.stats import rankdata

from whybox.io.concepts import Vocabulary
from whybox.maths.additive import Sample
from whybox.maths.graph import SCORE
from whybox.maths.magnitudes import FEWEST_ROWS

FEWEST_OF_A_VALUE = 5  # so that each fold of the classifier has one
READABLE_AUC = 0.55  # a classifier below this reads nothing of its concept
TELLING_AUC = 0.6  # a score below this hardly tells two groups of rows apart


def margins(logits: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the logit of `codes` less the largest other. Values are the last axis of `logits`."""
    own = np.arange(logits.shape[-1]) == codes[..., None]
    return np.where(own, logits, 0).sum(axis=-1) - np.where(own, -np.inf, logits).max(axis=-1)


def separation(score: np.ndarray, marked: np.ndarray) -> tuple[float, float]:
    """Return the area under the ROC curve, and how many standard errors it lies above one half."""
    some, others = int(marked.sum()), int((~marked).sum())
    if not some or not others:
        return 0.5, 0.0
    area = (rankdata(score)[marked].mean() - (some + 1) / 2) / others
    return float(area), float((area - 0.5) / np.sqrt((some + others + 1) / (12 * some * others)))


def is_selected(labels: np.ndarray, scores: np.ndarray) -> bool:
    """Test whether the labelled rows have higher scores, for some class, than the rest."""
    labelled = labels.max(axis=1) >= 0
    tests = (separation(each, labelled) for each in scores.T)
    return bool(labelled.mean() <= 0.95) and any(area > TELLING_AUC and z > 4 for area, z in tests)


def without_scarce(
    samples: list[Sample],
    labels: np.ndarray,
    graph: nx.DiGraph | None,
    names: list[str],
    rng: np.random.Generator,
) -> list[Sample]:
    """Shuffle each barely labelled concept in the samples, unless the user's graph runs through it.

    Filled in from so little, such a concept is a rough copy of another, and would take some of its credit.
    """
    counts = (labels >= 0).sum(axis=0)
    scarce = [
        k
        for k in np.flatnonzero(counts < min(FEWEST_ROWS, len(labels)))
        if graph is None or set(graph.successors(names[k])) <= {SCORE}
    ]
    if not scarce:
        return samples
    shuffled = [replace(sample, codes=sample.codes.copy()) for sample in samples]
    for sample in shuffled:
        sample.codes[:, scarce] = rng.permuted(sample.codes[:, scarce], axis=0)
    return shuffled


def doubts(
    vocabulary: Vocabulary, labels: np.ndarray, crossed: np.ndarray | None, exact: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Return why each concept gets no confident effect, or "", and a mask (concepts × values) of those."""
    reasons, doubtful = [], np.zeros((len(exact), vocabulary.sizes.max()), dtype=bool)
    for k, size in enumerate(vocabulary.sizes):
        known = labels[:, k] >= 0
        codes = labels[known, k]
        counts = np.bincount(codes, minlength=size)
        rare = counts < FEWEST_OF_A_VALUE
        reason = ""
        if np.count_nonzero(counts) == 1:
            reason = "it has only one value"
        elif len(codes) < FEWEST_ROWS:
            reason = f"it has too few labels ({len(codes)})"
        elif np.sum(~rare) < 2:
            reason = f"it has too few labels ({len(codes) - counts.max()}) outside its commonest value"
        elif crossed is not None and not exact[k] and not _predictable(crossed[known, k], codes, ~rare):
            reason = "the inputs cannot predict it"
        doubtful[k, :size] = rare | bool(reason)
        reasons.append(reason)
    return reasons, doubtful


def _predictable(logits: np.ndarray, codes: np.ndarray, common: np.ndarray) -> bool:
    tests = [separation(margins(logits, np.full(len(codes), v)), codes == v) for v in np.flatnonzero(common)]
    return any(area > READABLE_AUC and z > 2.5 for area, z in tests)
