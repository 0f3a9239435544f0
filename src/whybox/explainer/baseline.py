"""Prepare a fit for giving reasons: what each value does in general, and with whom inputs are compared."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from whybox.core.domain import Inputs
from whybox.core.peers import Baseline, Peers
from whybox.domains.table.cells import scattered
from whybox.engine.causal import Unconnected
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.engine.model import Model
from whybox.engine.query import Query
from whybox.explainer.shortfalls import direct_changes
from whybox.io.frames import row_count, take
from whybox.maths.scores import unanswered
from whybox.results.reasons import decisions

Fitted = TypeVar("Fitted", bound=Fit)
JUST = 0.1  # of the accepted inputs, those nearest the other decision count as only just accepted
FEWEST_PEERS, MOST_PEERS = 16, 512  # for one decision; and for all together, which a run holds
LONGER = 4  # samples among which a table's peers are sought: a range of cells needs more than a share does


def with_baseline(
    fit: Fitted, X: Any, model: Model | None, threshold: Any, scores: Any = None, budget: float = np.inf
) -> Fitted:
    """From a sample of all of `X`, since the seed decides what is held out; with `budget` queries at most.

    `scores` has the answers that are known of `X`, and NaN for the others.
    """
    sizes, output, sample = fit.vocabulary.sizes, fit.output.deciding_at(threshold), fit.domain.sample
    edits = int((sizes - 1).sum()) * fit.concepts.versions
    count = int(min(row_count(X), sample // 5, budget // (1 + edits)))
    fit = replace(fit, typical=np.zeros((sizes.sum(), len(output.names))))
    if count < 1 or not edits:
        return fit
    most = sample * (1 if fit.constraints is None else LONGER)
    drawn = scattered(row_count(X), int(min(most, budget - count * edits)))
    inputs = X.take(drawn) if isinstance(X, Inputs) else fit.domain.open(take(X, drawn))
    known = np.full((len(drawn), len(output.names)), np.nan) if scores is None else scores[drawn]
    if model and len(asked := np.flatnonzero(unanswered(known))):
        known[asked] = model.once.ask(inputs.take(asked))
    if not len(answered := np.flatnonzero(~unanswered(known))):
        return fit
    inputs, known, count = inputs.take(answered), known[answered], min(count, len(answered))

    def query(at: np.ndarray) -> Query:
        return fit.query(inputs.take(at), np.full((len(at), len(sizes)), -1, dtype=np.int8), known[at])

    engine = fit.engine(query(np.arange(count)), model and model.once)
    usual = engine.query if fit.constraints is None else query(np.arange(min(len(known), MOST_PEERS)))
    bands, margins = [], []
    for at in range(len(decisions(output))):
        margin, holds = output.margin(known, at), output.holds(known, at)
        nearest = np.flatnonzero(~holds)[np.argsort(-margin[~holds].astype(np.float32), kind="stable")]
        size = max(min(JUST * len(nearest), MOST_PEERS / len(decisions(output))), FEWEST_PEERS)
        bands.append(nearest[: int(size)])
        margins.append(np.median(margin[holds]) if holds.any() else 0.0)
    union = np.unique(np.concatenate(bands))
    read = query(union)
    accepted = [_peers(fit, read.take(union.searchsorted(each))) if len(each) else None for each in bands]
    unread = (
        fit.domain.unread(inputs, fit.constraints, model.ask)
        if model and not model.noise and budget == np.inf
        else []
    )
    baseline = Baseline(_peers(fit, usual), output.threshold, accepted, np.array(margins), unread)
    return replace(fit, typical=typical_scores(engine), baseline=baseline)


def _peers(fit: Fit, query: Query) -> Peers:
    counts = [
        np.bincount(each, minlength=size)
        for each, size in zip(query.codes.T, fit.vocabulary.sizes, strict=True)
    ]
    return Peers(np.concatenate(counts) / len(query), fit.domain.cohorts(fit, query))


def typical_scores(engine: Engine) -> np.ndarray:
    """Edits that missed are left out. Where all to a value did, the surrogate answers in their place."""
    row, value, answers = direct_changes(engine, np.arange(len(engine.query)))
    changes, counts = answers.after - engine.before[row], ~answers.missed
    for each in np.unique(value[answers.missed]):
        lost, kept = (value == each) & ~counts, (value == each) & counts
        if kept.any():
            changes[lost] = changes[kept].mean(axis=0)
        elif not isinstance(engine.causal, Unconnected):  # which has no surrogate
            guess = engine.answer(row[lost], answers.codes[lost], on_model=False)
            changes[lost] = guess.after - engine.before[row[lost]]
    scores = np.zeros((engine.concepts.sizes.sum(), changes.shape[1]))
    np.add.at(scores, value, np.nan_to_num(changes) / len(engine.query))
    return np.asarray(engine.before.mean(axis=0) + scores)
