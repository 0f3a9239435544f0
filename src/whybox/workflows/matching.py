"""Which named concept does each discovered one resemble?"""

from typing import Any

import numpy as np
import pandas as pd

from whybox.discovery import ConceptDiscovery
from whybox.errors import WhyboxError
from whybox.explainer.alignment import label_frame
from whybox.io.concepts import Vocabulary

LEAST_LABELS = 10
COLUMNS = ["concept", "named", "value", "inverted", "agreement", "class_alone", "labelled"]


def match_concepts(finder: ConceptDiscovery, X: Any, concepts: Any) -> pd.DataFrame:
    """Set each discovered concept beside each value of each named one.

    Args:
        finder: A fitted discovery.
        X: Inputs like the fit's.
        concepts: Their labels, as for `ConceptSCM.fit`. Some may be missing.

    Returns:
        A row for each pair, best match first. `agreement` is the balanced accuracy of reading "has this
        value" off the discovered concept (off its absence or its first levels, where `inverted`).
        `class_alone` is the best that the model's class can do at that: a concept that does not beat it may
        be no more than the class.

    Example:
        >>> X = pd.DataFrame({"debt": np.linspace(0, 1, 200)})
        >>> finder = ConceptDiscovery(lambda rows: 0.8 * (rows["debt"] > 0.5), random_state=0).fit(X)
        >>> bool(match_concepts(finder, X, X > 0.5)["agreement"][0] > 0.9)
        True
    """
    if not isinstance(finder, ConceptDiscovery) or not hasattr(finder, "format_"):
        raise WhyboxError(f"Expected a fitted ConceptDiscovery, got {type(finder).__name__}. Call fit first.")
    inputs = finder._domain.open(X)
    labels = label_frame(concepts, inputs.source)
    vocabulary = Vocabulary.of(labels)
    codes = vocabulary.encode(labels)
    rows = np.flatnonzero((codes >= 0).any(1))
    explanations = finder.explain(inputs.take(rows).source) if len(rows) else None
    matches = []
    for name, values, column in zip(vocabulary.names, vocabulary.values, codes[rows].T, strict=True):
        known = column >= 0
        for code in [1] if len(values) == 2 else range(len(values)):
            truth = column[known] == code
            if explanations is None or min(truth.sum(), (~truth).sum()) < LEAST_LABELS:
                continue
            alone = _best_rule(explanations.output.group(explanations.before[known]), truth)
            for concept, on in explanations.concepts[known].items():
                codes_of = pd.Index(finder.concept_values_[str(concept)]).get_indexer(on)
                inverted = bool(codes_of[truth].mean() < codes_of[~truth].mean())
                agreement = _best_rule(codes_of, truth)
                matches.append((concept, name, values[code], inverted, agreement, alone, len(truth)))
    if not matches and finder.concept_names_:
        raise WhyboxError(f"Expected a concept with {LEAST_LABELS} or more inputs labelled each way.")
    frame = pd.DataFrame(matches, columns=COLUMNS)
    return frame.sort_values("agreement", ascending=False, kind="stable", ignore_index=True)


def _best_rule(groups: np.ndarray, truth: np.ndarray) -> float:
    """The highest balanced accuracy of any rule that gives one answer per group."""
    size = groups.max() + 1
    shares = [np.bincount(groups[side], minlength=size) / side.sum() for side in (truth, ~truth)]
    return float(np.maximum(*shares).sum() / 2)
