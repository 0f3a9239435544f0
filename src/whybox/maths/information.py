"""Entropy and mutual information, in nats."""

import numpy as np
from scipy.special import entr

from whybox.maths.hashing import row_keys


def information_flow(shares: np.ndarray, means: np.ndarray) -> float:
    """I(S; Y) = H(Y) − Σ_s p(s) H(Y | s), from p(s) and P(y | do(s)) (Tran et al., Eq. 5)."""
    return max(float(entr(shares @ means).sum() - shares @ entr(means).sum(axis=1)), 0.0)


def beyond_the_class(codes: np.ndarray, classes: np.ndarray) -> float:
    """H(pattern | class) / H(pattern): 0 if the concepts only restate the class, NaN if they never vary."""

    def entropy(*columns: np.ndarray) -> float:
        counts = np.unique(row_keys(np.column_stack(columns).astype(np.int64)), return_counts=True)[1]
        return float(entr(counts / counts.sum()).sum())

    total = entropy(codes) if codes.size else 0.0
    return max(entropy(codes, classes) - entropy(classes), 0.0) / total if total else np.nan
