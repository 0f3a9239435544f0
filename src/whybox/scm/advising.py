"""Prepare a `ConceptSCM`'s fit for giving reasons."""

from dataclasses import replace
from typing import Any

import numpy as np

from whybox.domains.table.cells import scattered
from whybox.engine.engine import Model
from whybox.explainer import alignment
from whybox.explainer.reasons import typical_scores
from whybox.io.frames import row_count, take
from whybox.scm.fitted import NamedFit


def prepared(fit: NamedFit, model: Model | None, X: Any, scores: Any, output_kind: str | None) -> NamedFit:
    """The fit with its typical scores, taken from all of `X`, since the seed decides what is held out."""
    X = fit.domain.load(X)
    at = scattered(row_count(X), fit.domain.sample // 5)
    inputs = fit.domain.open(take(X, at))
    known = model.ask(inputs) if model else alignment.score_matrix(scores, X, output_kind)[0][at]
    unlabelled = np.full((len(at), len(fit.vocabulary.names)), -1, dtype=np.int8)
    return replace(fit, typical=typical_scores(fit.engine(fit.query(inputs, unlabelled, known), model)))
