"""Prepare a `ConceptSCM`'s fit for giving reasons."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whybox.domains.table.cells import scattered
from whybox.engine.engine import Model
from whybox.explainer import alignment
from whybox.explainer.reasons import typical_scores
from whybox.io.frames import row_count, take
from whybox.scm.fitted import NamedFit
from whybox.scm.training_rows import TrainingRows


def prepared(
    fit: NamedFit, model: Model | None, X: Any, data: TrainingRows, scores: Any, output_kind: str | None
) -> NamedFit:
    """The fit with its typical scores, taken from all of `X`, since the seed decides what is held out."""
    X = fit.domain.load(X)
    at = scattered(row_count(X), fit.domain.sample // 5)
    inputs = fit.domain.open(take(X, at))
    asked = pd.Index(np.r_[data.train.positions, data.held.positions]).get_indexer(at)
    if asked.min() >= 0:
        known = np.vstack([data.train.scores, data.held.scores])[asked]
    else:
        known = model.ask(inputs) if model else alignment.score_matrix(scores, X, output_kind)[0][at]
    unlabelled = np.full((len(at), len(fit.vocabulary.names)), -1, dtype=np.int8)
    typical = typical_scores(fit.engine(fit.query(inputs, unlabelled, known), model))
    flows, means = fit.flows.copy(), np.split(typical, np.cumsum(fit.vocabulary.sizes))
    for k in np.flatnonzero(
        fit.defined & bool(model)
    ):  # values weigh alike, as real inputs may show only one
        count = fit.concepts.settable[k]
        answers = means[k][:count, None] + known - known.mean(axis=0)
        flows[k] = fit.output.flow(np.full(count, 1 / count), answers)
    return replace(fit, typical=typical, flows=flows)
