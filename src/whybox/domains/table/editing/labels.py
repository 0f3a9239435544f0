"""Fit the edits of labelled concepts: shifts, and donors for a label that shifts cannot bring about."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from whybox.core.features import DATE_PARTS
from whybox.domains.table.cells import SAMPLE
from whybox.domains.table.concepts import TableConcepts
from whybox.domains.table.editing.moves import Move
from whybox.domains.table.editing.shifts import fit_shifts
from whybox.domains.table.rows import Rows
from whybox.maths.additive import Sample, one_hot
from whybox.maths.hashing import row_keys
from whybox.supervised.labels import Labels
from whybox.supervised.reliability import margins, separation

TRIAL_ROWS = 400  # enough to tell a share to within MUST_MATTER
TYPICAL = 0.1  # a trial edit need not convince the classifier more than this share of real rows do
MUST_MATTER = 0.025  # the share of trials that must fail without a feature; fewer is the classifier's noise
RULE_AUC = 0.95  # a weaker classifier cannot judge an edit


def with_label_edits(
    table: TableConcepts,
    classifier: Labels,
    rows: Rows,
    labels: np.ndarray,
    crossed: np.ndarray,
    sample: Sample,
    context: list[int],
    elsewhere: np.ndarray,
    rng: np.random.Generator,
) -> TableConcepts:
    """From the training rows, their labels and cross-fitted logits, and those labels filled in.

    The concepts marked `elsewhere` live in a column of text, and move no cell.
    """
    features, sizes = classifier.encoding.features, classifier.sizes
    movable = _movable(table, classifier)
    movable[elsewhere] = False
    evidence = np.array([_evidence(labels[:, k], sample, k) for k in range(len(sizes))]) * movable.any(axis=1)
    shifts = fit_shifts(features, rows.values, sample, sizes, np.any(movable, axis=0), evidence, context)
    shifts, moves = replace(shifts, depends=shifts.depends & movable), list(table.editor.moves)
    # A category too rare to have a code may be a name, so no donor offers one.
    values = np.where((features.trait("kind") == "category") & (rows.values < 0), np.nan, rows.values)
    filled, covariates = sample.codes[: len(labels)], sample.context[: len(labels)]

    def shifted(at: np.ndarray, like: np.ndarray) -> np.ndarray:
        return shifts.apply(
            features, values[at], filled[at], filled[like], covariates[at], row_keys(values[at])
        )

    for k in np.flatnonzero(evidence).tolist():
        setting = np.hstack([one_hot(np.delete(filled, k, axis=1), np.delete(sizes, k)), covariates])
        read, own = partial(_logits, classifier, k), (labels[:, k], crossed[:, k])
        if needed := _borrowed(read, shifted, values, *own, setting, movable[k], rng):
            depth = margins(read(values), labels[:, k].clip(0))
            codes = np.where(np.isfinite(values[:, needed]).all(axis=1) & (depth > 0), labels[:, k], -1)
            names = [str(features.name(at)) for at in needed]
            moves[k] = (
                Move.of(rows.frame, None, names, codes, depth, table.constraints)
                if codes.max() >= 0
                else None
            )
    return replace(table, editor=replace(table.editor, moves=moves), shifts=shifts)


def _logits(classifier: Labels, concept: int, values: np.ndarray) -> np.ndarray:
    return classifier.logits(values)[:, concept]


def _movable(table: TableConcepts, classifier: Labels) -> np.ndarray:
    """Concepts × features that an edit may move: no date, nor what moves the context or a concept."""
    features, constraints = classifier.encoding.features, table.constraints
    names = [str(features.name(at)) for at in range(len(features.features))]
    firm, bound = (
        {*constraints.context, *(names[each.feature] for each in classifier.columns)},
        set(constraints.columns),
    )
    free = np.array([firm.isdisjoint(constraints.reach([n]) if n in bound else [n]) for n in names], bool)
    movable = np.outer(~classifier.exact & ~table.ruled, free & ~np.isin(features.trait("kind"), DATE_PARTS))
    for concept, declared in enumerate(table.declared):
        if declared and declared.change:
            own = {name for block in constraints.blocks(declared.change) for name in block}
            movable[concept] &= np.array([own.issuperset(constraints.sources([n])) for n in names], bool)
    return movable


def _evidence(labels: np.ndarray, sample: Sample, concept: int) -> float:
    """Rows outside the commonest value are what informs a contrast: the share of them that is labelled."""
    real = np.bincount(labels[labels >= 0], minlength=1)
    filled = np.bincount(sample.codes[: len(labels), concept])
    return min((real.sum() - real.max()) / max(filled.sum() - filled.max(), 1), 1.0)


def _borrowed(
    read: Callable[[np.ndarray], np.ndarray],
    shifted: Callable[[np.ndarray, np.ndarray], np.ndarray],
    values: np.ndarray,
    codes: np.ndarray,
    crossed: np.ndarray,
    setting: np.ndarray,
    free: np.ndarray,
    rng: np.random.Generator,
) -> list[int]:
    """The features to take from a donor, if the classifier misses a label far more in shifted rows.

    `read` gives the classifier's logits, `codes` are the labels, and `setting` holds the other concepts and
    the context. `shifted(rows, like)` moves rows to the concepts of the rows `like`.
    """
    pools = [rng.permutation(np.flatnonzero(codes == value)) for value in np.unique(codes[codes >= 0])]
    real = [margins(crossed[pool], codes[pool]) for pool in pools]
    known = np.concatenate(pools)
    areas = [
        separation(margins(crossed[known], codes[pool[:1]]), codes[known] == codes[pool[0]])[0]
        for pool in pools
    ]
    if len(pools) < 2 or np.mean(areas) < RULE_AUC:
        return []
    bars = np.zeros(crossed.shape[1])
    bars[codes[[pool[0] for pool in pools]]] = [np.quantile(each, TYPICAL) for each in real]
    givers = np.concatenate([np.resize(pool, TRIAL_ROWS) for pool in pools])
    takers = np.concatenate([_matched(np.resize(pool, TRIAL_ROWS), codes, setting, rng) for pool in pools])

    def success(rows: np.ndarray) -> np.ndarray:
        found = margins(read(rows), codes[givers])
        return (found > np.minimum(bars, 0)[codes[givers]]).reshape(len(pools), -1).mean(axis=1)

    # Were the features a mean plus noise, shifted rows would be missed as often as real ones.
    misses = 1 - success(shifted(takers, givers))
    expected = np.minimum([np.mean(each <= 0) for each in real], TYPICAL)
    trials = np.array([len(np.unique(each)) for each in takers.reshape(len(pools), -1)])
    error = np.sqrt(misses * (1 - misses) / trials + expected / [len(pool) for pool in pools])
    if not (misses - 2.5 * error > 1.5 * expected + 0.02).any():
        return []
    return _needed(values[takers], values[givers], free, lambda rows: float(success(rows).mean()))


def _needed(
    rows: np.ndarray, donors: np.ndarray, free: np.ndarray, success: Callable[[np.ndarray], float]
) -> list[int]:
    """Return the features that must come from the donor, by backward elimination."""
    mixed, needed = np.where(free, donors, rows), []
    reached = success(mixed)
    for feature in np.flatnonzero(free).tolist():
        tried = mixed.copy()
        tried[:, feature] = rows[:, feature]
        if (found := success(tried)) < reached - MUST_MATTER:
            needed.append(feature)
        else:
            mixed, reached = tried, found
    return needed


def _matched(
    rows: np.ndarray, codes: np.ndarray, setting: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Match each row with one that has another value, and similar other concepts and context."""
    others = rng.permutation(np.flatnonzero((codes != codes[rows[0]]) & (codes >= 0)))[:SAMPLE]
    distance = cdist(setting[rows], setting[others], "sqeuclidean") if setting.shape[1] else 0
    return others[np.argmin(distance + 0.5 * rng.random((len(rows), len(others))), axis=1)]
