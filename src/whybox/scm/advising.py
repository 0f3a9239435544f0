"""Prepare a `ConceptSCM`'s fit for giving reasons."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from whybox.domains.table.cells import scattered
from whybox.engine.engine import Model
from whybox.explainer.baseline import with_baseline
from whybox.io.frames import row_count
from whybox.maths.scores import unanswered
from whybox.scm.fitted import NamedFit
from whybox.scm.training_rows import TrainingRows


def prepared(
    fit: NamedFit, model: Model | None, X: Any, data: TrainingRows, logged: Any, threshold: Any
) -> NamedFit:
    """The fit with its baseline, for which no input is asked about again; and its defined concepts' flows."""
    X = fit.domain.load(X)
    scores = np.full((row_count(X), len(fit.output.names)), np.nan) if logged is None else logged.copy()
    for split in (data.train, data.held):
        scores[split.positions] = split.scores
    fit, flows = with_baseline(fit, X, model, threshold, scores), fit.flows.copy()
    known = scores[scattered(len(scores), len(scores))] if fit.defined.any() else scores[:0]
    known = known[~unanswered(known)][: fit.domain.sample // 5]
    means = np.split(cast(np.ndarray, fit.typical), np.cumsum(fit.vocabulary.sizes))
    for k in np.flatnonzero(
        fit.defined & bool(model)
    ):  # values weigh alike, as real inputs may show only one
        count = fit.concepts.settable[k]
        answers = means[k][:count, None] + known - known.mean(axis=0)
        flows[k] = fit.output.flow(np.full(count, 1 / count), answers)
    return replace(fit, flows=flows)
