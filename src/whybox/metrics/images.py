"""Figures for edits of images. Images are N × C × H × W; classes are positions."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.neighbors import KNeighborsClassifier

WITNESSES = 5
# A pattern has a class only if its images are at least this share of some class.
LEAST_SHARE = 0.01


def flat(images: np.ndarray) -> np.ndarray:
    return images.reshape(len(images), int(np.prod(images.shape[1:])))


def pattern_classes(switches: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The patterns that have a class, and the commonest class of each."""
    patterns, members = np.unique(switches, axis=0, return_inverse=True)
    counts = np.zeros((len(patterns), labels.max() + 1))
    np.add.at(counts, (members.ravel(), labels), 1)
    common = (counts / counts.sum(0).clip(1) >= LEAST_SHARE).any(1)
    return patterns[common], counts[common].argmax(1)


def class_of(switches: np.ndarray, patterns: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The class of each pattern in the last axis of `switches`, or -1."""
    matches = (switches[..., None, :] == patterns).all(-1)
    return matches @ (classes + 1) - 1


def claimed(switches: np.ndarray, patterns: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """N × M: the other class that flipping each switch leads to, or -1."""
    own = class_of(switches, patterns, classes)[:, None]
    other = class_of(switches[:, None] != np.eye(switches.shape[1]), patterns, classes)
    return np.where((own >= 0) & (other != own), other, -1)


def witness_votes(edits: np.ndarray, reserved: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The class that the five nearest reserved images give each edit."""
    judge = KNeighborsClassifier(min(WITNESSES, len(reserved)), algorithm="brute")
    return judge.fit(flat(reserved), labels).predict(flat(edits))


def one_way(images: np.ndarray, edits: np.ndarray) -> np.ndarray:
    """The share of each change that goes in its main direction. An edit that changes nothing gives NaN."""
    change = flat(edits - images)
    total = np.abs(change).sum(1)
    return 0.5 + 0.5 * np.abs(change.sum(1)) / np.where(total > 0, total, np.nan)


def relative_size(
    images: np.ndarray, edits: np.ndarray, targets: np.ndarray, reserved: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Σ|edit − image| over the same distance to the nearest reserved image of the target class."""
    nearest = np.full(len(images), np.nan)
    for target in np.intersect1d(targets, labels):
        rows = targets == target
        others = flat(reserved[labels == target])
        nearest[rows] = pairwise_distances_argmin_min(flat(images[rows]), others, metric="manhattan")[1]
    return np.abs(flat(edits - images)).sum(1) / np.maximum(nearest, 1e-9)


def transition_shares(
    switches: np.ndarray, before: np.ndarray, after: np.ndarray, classes: int
) -> np.ndarray:
    """M × 2 × K × K: w[i, d, u, v] = P(class v | class u, do(γ_i = d)), from the N × M classes after flips."""
    shares = np.zeros((switches.shape[1], 2, classes, classes))
    for concept, value in np.ndindex(shares.shape[:2]):
        landed = np.where(switches[:, concept] == value, before, after[:, concept])
        np.add.at(shares[concept, value], (before, landed), 1)
    return shares / np.bincount(before, minlength=classes).clip(1)[:, None]


def total_transition_effect(shares: np.ndarray) -> float:
    """TTE: the mean over concepts of Σ_d Σ_{u ≠ v} w[i, d, u, v]. At most the number of classes."""
    return float(_moves(shares).sum() / max(len(shares), 1))


def similarity(first: np.ndarray, second: np.ndarray) -> float:
    """The cosine of two runs' transitions between distinct classes, at the best matching of their concepts."""
    one, other = _moves(first), _moves(second)
    products = one @ other.T
    norms = np.linalg.norm(one) * np.linalg.norm(other)
    return float(products[linear_sum_assignment(products, maximize=True)].sum() / norms) if norms else 0.0


def consistency(runs: Sequence[np.ndarray]) -> float:
    """The mean similarity over all pairs of runs."""
    return float(np.mean([similarity(*pair) for pair in combinations(runs, 2)]))


def _moves(shares: np.ndarray) -> np.ndarray:
    return flat(shares * (1 - np.eye(shares.shape[-1])))
