"""A group of columns as a concept: together they push the score up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import logit

from whybox.domains.table.cells import Cells, scattered
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.rules.language import Term
from whybox.domains.table.rules.ranks import Ranks
from whybox.maths.magnitudes import SAMPLE
from whybox.tags import stored

BACKGROUNDS = 8  # rows, each of which is given the cells of all of a sample
TREES, DEPTH = 50, 4
EMPTY = -1.0  # the rank of an empty cell, which a tree can tell from all others

Score = Callable[[pd.DataFrame], np.ndarray]
"""The model's score of each row, on a scale on which effects add."""


@stored("group-response")
@dataclass(frozen=True)
class Response:
    """The model's partial dependence on some columns, less its mean, as boosted trees that need no model."""

    ranks: list[Ranks]
    features: np.ndarray  # trees × inner nodes, each tree full and in level order
    thresholds: np.ndarray
    leaves: np.ndarray  # trees × leaves
    flat: bool = False  # the model does not respond, so the trees give the columns' mean rank

    @property
    def columns(self) -> list[str]:
        return [each.column for each in self.ranks]

    def read(self, cells: Cells) -> np.ndarray:
        return (self.push(cells) > 0).astype(np.int8)

    def terms(self, cells: Cells) -> list[Term]:
        return [Term(self.push, self.columns, [0.0])]

    def push(self, cells: Cells) -> np.ndarray:
        """How far these columns put each row's score above the mean."""
        x = np.column_stack([each(cells, EMPTY) for each in self.ranks]).astype(np.float32).ravel()
        starts, total = np.arange(cells.size) * len(self.ranks), np.zeros(cells.size)
        for features, thresholds, leaves in zip(self.features, self.thresholds, self.leaves, strict=True):
            node = np.zeros(cells.size, dtype=np.intp)
            for _ in range(len(features).bit_length()):
                node = 2 * node + 1 + (x[starts + features[node]] > thresholds[node])
            total += leaves[node - len(features)]
        return total


def fit_response(
    frame: pd.DataFrame, columns: Sequence[str], constraints: FittedConstraints, score: Score
) -> Response:
    """Give a few rows the group's cells of many others, ask the model, and learn the mean answer."""
    names = [name for block in constraints.blocks(columns) for name in block]
    givers = scattered(len(frame), SAMPLE)
    hosts = givers[:BACKGROUNDS]
    cells, before = Cells.of(frame), frame.iloc[np.tile(hosts, len(givers))]
    old, given = Cells.of(before, cells), cells.take(givers)
    new, possible = constraints.assign(old, {name: np.repeat(given[name], len(hosts)) for name in names})
    reach = constraints.reach(names)
    answers = np.full((len(givers), len(hosts)), np.nan)
    answers[possible.reshape(answers.shape)] = score(new.written(before, reach)[possible])
    seen = ~np.isnan(answers).all(axis=1)
    given, push = given.take(np.flatnonzero(seen)), _row_effects(answers[seen])
    inside = [name for name in reach if set(constraints.sources([name])) <= set(names)]
    ranks = [Ranks.of(given, name, push) for name in inside]
    x = np.column_stack([each(given, EMPTY) for each in ranks])
    flat = bool(np.ptp(push) <= 1e-9 * np.nanmax(np.abs(answers)))
    target = x.mean(axis=1) if flat else push
    return Response(ranks, *_boosted(x, target - target.mean()), flat)


def _row_effects(answers: np.ndarray) -> np.ndarray:
    """The rows' terms of the additive fit to a table with gaps, by alternating means."""
    rows = np.zeros(len(answers))
    for _ in range(20):
        rows = np.nanmean(answers - np.nanmean(answers - rows[:, None], axis=0), axis=1)
    return rows


def _boosted(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features, thresholds and leaves of a `Response`."""
    from sklearn.ensemble import GradientBoostingRegressor

    model = GradientBoostingRegressor(
        n_estimators=TREES, max_depth=DEPTH, min_samples_leaf=3, init="zero", random_state=0
    ).fit(x, y)
    inner, parts = 2**DEPTH - 1, []
    for tree in (each.tree_ for each in model.estimators_[:, 0]):
        nodes = [0]
        for node in islice(nodes, inner):  # an early leaf is repeated down to the last level
            nodes += [max(tree.children_left[node], node), max(tree.children_right[node], node)]
        splits, leaves = nodes[:inner], nodes[inner:]
        parts.append((tree.feature[splits], tree.threshold[splits], tree.value[leaves, 0, 0]))
    features, thresholds, values = map(np.array, zip(*parts, strict=True))
    return features.clip(0), thresholds, model.learning_rate * values


def imitation(frame: pd.DataFrame, logged: np.ndarray) -> Score:
    """Boosted trees that stand in for a model of which only these rows' scores are known."""
    rows = scattered(len(frame), SAMPLE * BACKGROUNDS)  # as many as the model would be asked about
    cells, target = Cells.of(frame).take(rows), logged[rows]
    ranks = [Ranks.of(cells, name, target) for name in cells.plain]

    def design(given: Cells) -> np.ndarray:
        return np.column_stack([each(given, EMPTY) for each in ranks])

    from sklearn.ensemble import HistGradientBoostingRegressor

    trees = HistGradientBoostingRegressor(max_depth=DEPTH, early_stopping=False, random_state=0)
    trees.fit(design(cells), target)
    return lambda given: trees.predict(design(Cells.of(given, cells)))


def additive(answers: np.ndarray) -> np.ndarray:
    """The score that a group pushes: a quantity itself, or the log-odds of the last class."""
    return answers[:, 0] if answers.shape[1] == 1 else logit(answers[:, -1].clip(1e-9, 1 - 1e-9))
