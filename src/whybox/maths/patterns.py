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
    codes: np.ndarray, before: np.ndarray, after: np.ndarray, classes: int, sizes: np.ndarray | int = 2
) -> np.ndarray:
    """M × values × K × K: w[i, d, u, v] = P(class v | class u, do(γ_i = d)); 0 for a value that i lacks.

    `after` has the class of each input with each value that it does not have, in turn.
    """
    values = np.arange(np.max(sizes, initial=2))
    exists = np.broadcast_to(values < np.reshape(sizes, (-1, 1)), (*codes.shape, len(values)))
    landed = np.broadcast_to(before[:, None, None], exists.shape).copy()
    landed[exists & (codes[:, :, None] != values)] = after.ravel()
    shares, (row, concept, value) = np.zeros((*exists.shape[1:], classes, classes)), np.nonzero(exists)
    np.add.at(shares, (concept, value, before[row], landed[exists]), 1)
    return shares / np.bincount(before, minlength=classes).clip(1)[:, None]


def total_transition_effect(shares: np.ndarray) -> float:
    """TTE: the mean over concepts of Σ_d Σ_{u ≠ v} w[i, d, u, v]. At most the number of classes."""
    return float((shares.sum() - shares.trace(0, 2, 3).sum()) / max(len(shares), 1))


def similarity(first: np.ndarray, second: np.ndarray) -> float:
    """The cosine of two runs' transitions between distinct classes, with their concepts best matched."""
    distinct, values = 1 - np.eye(first.shape[-1]), min(first.shape[1], second.shape[1])
    products = np.einsum("idab,jdab->ij", (first * distinct)[:, :values], second[:, :values])
    norms = np.linalg.norm(first * distinct) * np.linalg.norm(second * distinct)
    return float(products[linear_sum_assignment(products, maximize=True)].sum() / norms) if norms else 0.0
