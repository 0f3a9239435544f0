"""The fewest concept changes that alter a decision. The surrogate screens; the black box confirms."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from whybox.engine.describing import ROWS_AT_ONCE, described
from whybox.engine.engine import Engine, all_values
from whybox.engine.search import Judged, smallest_sets
from whybox.io.concepts import Vocabulary
from whybox.maths.hashing import mix, row_keys
from whybox.outputs import unscaled
from whybox.results import Change, Explanations
from whybox.results.edits import EditBatch
from whybox.results.sentences import MEASURED, in_words

MOST_CHANGES = 4


class _Tried(NamedTuple):
    row: np.ndarray
    do: np.ndarray
    outcome: dict[str, np.ndarray]
    edits: list[EditBatch]


@dataclass
class FewestChanges:
    """Called with a row's position. It answers for that row's neighbours too, since rows are read in turn."""

    engine: Engine
    vocabulary: Vocabulary
    on_model: bool
    allowed: np.ndarray  # rows × alternatives
    singles: Explanations
    found: dict[int, Change | None] = field(default_factory=dict)
    edits: list[EditBatch] = field(default_factory=list)  # of the sets of several concepts found so far

    def __call__(self, position: int) -> Change | None:
        if position not in self.found:
            start = position - position % ROWS_AT_ONCE
            self._search(np.arange(start, min(start + ROWS_AT_ONCE, len(self.allowed))))
        return self.found[position]

    def _search(self, rows: np.ndarray) -> None:
        engine, (concept, value) = self.engine, all_values(self.vocabulary.sizes)
        owners, tried = np.eye(len(self.vocabulary.sizes), dtype=int)[concept], dict[int, _Tried]()

        def intervention(marked: np.ndarray) -> np.ndarray:
            return ((marked * (value + 1)) @ owners - 1).astype(np.int8)

        def judge(at: np.ndarray, marked: np.ndarray) -> Judged:
            row, do, size = rows[at], intervention(marked), marked[0].sum()
            if size == 1:
                edits, outcome = (
                    [],
                    {n: getattr(self.singles, n)[row, marked.argmax(axis=1)] for n in MEASURED},
                )
            else:
                answers = engine.answer(row, do, self.on_model, unscaled)
                edits, outcome = answers.edits, {n: getattr(answers, n) for n in MEASURED}
                outcome["missed"] = answers.missed | answers.unclear
            tried[size], after = _Tried(row, do, outcome, edits), outcome["after"]
            turns = engine.output.differ(engine.before[row], after) & ~outcome.pop("missed")
            cost = np.where(turns, ~outcome["achieved"], np.inf)
            return Judged(after, engine.output.lead(engine.before[row], after), cost)

        def by_surrogate(at: np.ndarray, marked: np.ndarray) -> np.ndarray:
            after = engine.answer(rows[at], intervention(marked), False, unscaled).after
            return engine.output.lead(engine.before[rows[at]], after)

        chosen, best = smallest_sets(
            self.allowed[rows],
            engine.before[rows],
            engine.output.lead(engine.before[rows], engine.before[rows]),
            judge,
            MOST_CHANGES,
            admits=lambda _, marked: (marked @ owners <= 1).all(axis=1),
            guess=None if engine.world.predicted is None else by_surrogate,
        )
        won = np.isfinite(best.cost)
        self.found |= dict.fromkeys(rows.tolist())
        for each in tried.values():
            self._keep(each, _keys(rows[won], intervention(chosen[won])))

    def _keep(self, tried: _Tried, winners: np.ndarray) -> None:
        """Describe those of the tried sets that won, and record their edits."""
        engine, (row, do, outcome, edits) = self.engine, tried
        best, names, values = np.isin(_keys(row, do), winners), self.vocabulary.names, self.vocabulary.values
        self.edits += [each.take(np.isin(_keys(each.position, each.asked), winners)) for each in edits]
        pieces = described(engine, row[best], do[best], outcome["on_edit"][best]) if self.on_model else None
        for turn, at in enumerate(np.flatnonzero(best)):
            self.found[row[at]] = Change(
                changes={names[k]: values[k][do[at, k]] for k in np.flatnonzero(do[at] >= 0)},
                decision=np.asarray(engine.output.decision(outcome["after"][at])).tolist(),
                measured_on=engine.measured_on(self.on_model),
                edit=in_words(pieces[turn]) if pieces else "",
                **{name: each[at].tolist() for name, each in outcome.items()},
            )


def _keys(row: np.ndarray, do: np.ndarray) -> np.ndarray:
    return mix(row_keys(do)) + row.astype(np.uint64)
