"""Patterns of yes-or-no concepts, their classes, and the transitions between classes (Tran et al., 5.4)."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from whybox.maths.hashing import row_keys

# A pattern has a class only if its images are at least this share of some class.
LEAST_SHARE = 0.01


def pattern_classes(switches: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the patterns that have a class, and the commonest class of each."""
    patterns, members = np.unique(switches, axis=0, return_inverse=True)
    counts = np.zeros((len(patterns), labels.max() + 1))
    np.add.at(counts, (members.ravel(), labels), 1)
    common = (counts / counts.sum(0).clip(1) >= LEAST_SHARE).any(1)
    return patterns[common], counts[common].argmax(1)


def class_of(switches: np.ndarray, patterns: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Look up the class of each pattern in the last axis of `switches`, or -1."""
    asked = switches.reshape(int(np.prod(switches.shape[:-1])), switches.shape[-1])
    known, keys = (pd.Index(row_keys(each.astype(np.int8))) for each in (patterns, asked))
    return np.append(classes, -1)[known.get_indexer(keys)].reshape(switches.shape[:-1])


def claimed(switches: np.ndarray, patterns: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return N × M classes: the other class that flipping each switch leads to, or -1."""
    own = class_of(switches, patterns, classes)[:, None]
    other = class_of(switches[:, None] != np.eye(switches.shape[1]), patterns, classes)
    return np.where((own >= 0) & (other != own), other, -1)


def transition_shares(
    switches: np.ndarray, before: np.ndarray, after: np.ndarray, classes: int
) -> np.ndarray:
    """M × 2 × K × K: w[i, d, u, v] = P(class v | class u, do(γ_i = d)), from N × M classes after flips."""
    shares = np.zeros((switches.shape[1], 2, classes, classes))
    for concept, value in np.ndindex(shares.shape[:2]):
        landed = np.where(switches[:, concept] == value, before, after[:, concept])
        np.add.at(shares[concept, value], (before, landed), 1)
    return shares / np.bincount(before, minlength=classes).clip(1)[:, None]


def total_transition_effect(shares: np.ndarray) -> float:
    """TTE: the mean over concepts of Σ_d Σ_{u ≠ v} w[i, d, u, v]. At most the number of classes."""
    return float((shares.sum() - shares.trace(0, 2, 3).sum()) / max(len(shares), 1))


def similarity(first: np.ndarray, second: np.ndarray) -> float:
    """The cosine of two runs' transitions between distinct classes, with their concepts best matched."""
    distinct = 1 - np.eye(first.shape[-1])
    products = np.einsum("idab,jdab->ij", first * distinct, second)
    norms = np.linalg.norm(first * distinct) * np.linalg.norm(second * distinct)
    return float(products[linear_sum_assignment(products, maximize=True)].sum() / norms) if norms else 0.0
