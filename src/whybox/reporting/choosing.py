"""Choose the inputs that a report measures, and those that it shows."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.errors import WhyboxError
from whybox.explainer.alignment import aligned, label_frame
from whybox.io.frames import row_count, take

CASES = 18
FAILURES = 6  # of the cases


def sampled(explainer: Any, X: Any, known: dict[str, Any], most: int) -> tuple[Any, dict[str, Any]]:
    """At most so many inputs, always the same ones, with what is `known` of each."""
    X = explainer._domain.load(X)
    if row_count(X) <= most:
        return X, known
    kept, some = np.sort(np.random.default_rng(0).permutation(row_count(X))[:most]), {}
    for name, values in known.items():
        if name == "concepts":
            values = label_frame(values, X, explainer.concept_names_)
        elif hasattr(values, "iloc"):
            values = aligned(values, X, name)
        elif row_count(values) != row_count(X):
            raise WhyboxError(
                f"Expected {name}= for each of the {row_count(X):,} inputs, got {row_count(values):,}."
            )
        some[name] = take(values, kept)
    return take(X, kept), some


def in_turn(rows: np.ndarray, groups: np.ndarray, count: int) -> list[int]:
    """The first of each group, then the second of each, and so on."""
    turns = pd.Series(rows).groupby(groups[rows]).cumcount().to_numpy()
    return sorted(rows[np.argsort(turns, kind="stable")][:count].tolist(), key=groups.__getitem__)
