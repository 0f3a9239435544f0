"""Fit the edits of labelled concepts: shifts, and donors for a label that shifts cannot bring about."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from whybox.core.features import DATE_PARTS
from whybox.domains.table.concepts import TableConcepts
from whybox.domains.table.editing.moves import Move
from whybox.domains.table.editing.shifts import fit_shifts
from whybox.domains.table.rows import Rows
from whybox.maths.additive import Sample, one_hot
from whybox.maths.hashing import row_keys
from whybox.maths.magnitudes import SAMPLE, TRIALS
from whybox.supervised.labels import Labels
from whybox.supervised.reliability import margins, separation

TYPICAL = 0.1  # a trial edit need not convince the classifier more than this share of real rows do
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
    for k in np.flatnonzero(evidence).tolist():
        setting = np.hstack([one_hot(np.delete(filled, k, axis=1), np.delete(sizes, k)), covariates])
        trial = Trial(classifier, k, values, labels[:, k], crossed[:, k], setting, rng)
        at, wanted = trial.takers, filled[trial.givers]
        shifted = shifts.apply(features, values[at], filled[at], wanted, covariates[at], row_keys(values[at]))
        if trial.is_telling and trial.fails(shifted):
            needed, depth = trial.needed(movable[k]), trial.margins(values, labels[:, k].clip(0))
            codes = np.where(np.isfinite(values[:, needed]).all(axis=1) & (depth > 0), labels[:, k], -1)
            if (names := [str(features.name(at)) for at in needed]) and codes.max() >= 0:
                moves[k] = Move.of(rows.frame, None, names, codes, depth, table.constraints)
    return replace(table, editor=replace(table.editor, moves=moves), shifts=shifts)


def _movable(table: TableConcepts, classifier: Labels) -> np.ndarray:
    """Concepts × features that an edit may move: no date, nor what moves the context or a concept."""
    features, constraints = classifier.encoding.features, table.constraints
    names = [str(features.name(at)) for at in range(len(features.features))]
    firm = {*constraints.context, *(names[each.feature] for each in classifier.columns)}
    free = np.array([firm.isdisjoint(constraints.reach([name])) for name in names], bool)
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


class Trial:
    """Real rows that are to get each value of a label, and the classifier that judges their edits."""

    def __init__(
        self,
        classifier: Labels,
        concept: int,
        values: np.ndarray,
        codes: np.ndarray,
        crossed: np.ndarray,
        setting: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """Each taker is like its giver in the `setting`, the other concepts and the context.

        The classifier may lean on those, so only then should the edited rows read as real ones do.
        """
        known, levels = codes >= 0, np.unique(codes[codes >= 0])
        self.margins = lambda rows, wanted: margins(classifier.logits(rows)[:, concept], wanted)
        givers = [np.resize(rng.permutation(np.flatnonzero(codes == v)), TRIALS) for v in levels]
        self.values, self.wanted, self.givers = values, np.repeat(levels, TRIALS), np.hstack(givers)
        self.takers = np.hstack([_matched(each, codes, setting, rng) for each in givers])
        self.real = [margins(crossed[codes == v], v) for v in levels]
        areas = [separation(margins(crossed[known], v), codes[known] == v)[0] for v in levels]
        self.is_telling = np.mean(areas) >= RULE_AUC

    def success(self, edited: np.ndarray) -> np.ndarray:
        """For each value, the share of these edits of the takers that convince the classifier."""
        bars = np.minimum([np.quantile(each, TYPICAL) for each in self.real], 0)
        return (self.margins(edited, self.wanted).reshape(-1, TRIALS) > bars[:, None]).mean(axis=1)

    def fails(self, shifted: np.ndarray) -> bool:
        """Were the features a mean plus noise, shifted rows would be missed as often as real ones."""
        misses = 1 - self.success(shifted)
        expected = np.minimum([np.mean(each <= 0) for each in self.real], TYPICAL)
        trials = np.array([len(np.unique(each)) for each in self.takers.reshape(-1, TRIALS)])
        error = np.sqrt(misses * (1 - misses) / trials + expected / [len(each) for each in self.real])
        return bool((misses - 2.5 * error > 1.5 * expected + 0.02).any())

    def needed(self, free: np.ndarray) -> list[int]:
        """By backward elimination, the `free` features that must come from a donor."""
        rows, donors, free = self.values[self.takers], self.values[self.givers], free.copy()
        reached, error = self.success(np.where(free, donors, rows)).mean(), 0.5 / np.sqrt(TRIALS)
        for feature in np.flatnonzero(free).tolist():
            free[feature] = False
            found = self.success(np.where(free, donors, rows)).mean()
            free[feature], reached = (True, reached) if found < reached - error else (False, found)
        return np.flatnonzero(free).tolist()


def _matched(rows: np.ndarray, codes: np.ndarray, setting: np.ndarray, rng: Any) -> np.ndarray:
    """Match each row with one that has another value, and a similar setting."""
    others = rng.permutation(np.flatnonzero((codes != codes[rows[0]]) & (codes >= 0)))[:SAMPLE]
    distance = cdist(setting[rows], setting[others], "sqeuclidean") if setting.shape[1] else 0
    return others[np.argmin(distance + 0.5 * rng.random((len(rows), len(others))), axis=1)]
