"""The fewest concept changes that alter a decision. The surrogate screens; the black box confirms."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from whybox.asking.engine import Engine
from whybox.data.concepts import Vocabulary
from whybox.outputs import unscaled
from whybox.results import Change

MOST_CHANGES = 4
POOLS = {2: 14, 3: 10, 4: 8}  # sets of each size are made of this many of the row's strongest single changes
CHECKED = 12  # sets of each size that are put to the black box
ROWS_AT_ONCE = 32


@dataclass
class Search:
    """Called with a row's position. It answers for that row's neighbours too, since rows are read in turn."""

    engine: Engine
    vocabulary: Vocabulary
    on_model: bool
    allowed: np.ndarray  # rows × alternatives
    after: np.ndarray  # rows × alternatives × classes
    achieved: np.ndarray
    found: dict[int, Change | None] = field(default_factory=dict)

    def __call__(self, position: int) -> Change | None:
        if position not in self.found:
            start = position - position % ROWS_AT_ONCE
            self._search(np.arange(start, min(start + ROWS_AT_ONCE, len(self.after))))
        return self.found[position]

    def _search(self, rows: np.ndarray) -> None:
        sizes = self.vocabulary.sizes
        concept, value = (
            np.repeat(np.arange(len(sizes)), sizes),
            np.concatenate([np.arange(n) for n in sizes]),
        )
        lead = np.where(self.allowed[rows], self._lead(rows[:, None], self.after[rows]), np.inf)
        ranked, found = np.argsort(lead.round(9), axis=1, kind="stable"), dict[int, Change]()
        for size in range(1, MOST_CHANGES + 1):
            pending = np.flatnonzero([row not in found for row in rows])
            picks = np.array(
                list(combinations(range(min(POOLS.get(size, len(concept)), len(concept))), size))
            )
            if not len(pending) or not len(picks):
                break
            sets, row = ranked[pending][:, picks].reshape(-1, size), np.repeat(rows[pending], len(picks))
            valid = self.allowed[row[:, None], sets].all(axis=1) & np.diff(np.sort(concept[sets])).all(axis=1)
            sets, row = sets[valid], row[valid]
            do = np.full((len(row), len(sizes)), -1, dtype=np.int8)
            do[np.arange(len(row))[:, None], concept[sets]] = value[sets]
            if size == 1:
                found |= self._best(row, do, self.after[row, sets[:, 0]], self.achieved[row, sets[:, 0]])
            else:
                found |= self._best(*self._tried(row, do))
        self.found |= {int(row): found.get(row) for row in rows}

    def _lead(self, row: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self.engine.output.lead(self.engine.before[row], scores)

    def _tried(
        self, row: np.ndarray, do: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        answers = self.engine.answer(row, do, False, unscaled)
        if self.on_model:
            order = np.lexsort([self._lead(row, answers.after).round(9), row])
            kept = order[np.arange(len(row)) - np.searchsorted(row, row[order]) < CHECKED]
            row, do = row[kept], do[kept]
            answers = self.engine.answer(row, do, True, unscaled)
        return row, do, answers.after, answers.achieved

    def _best(
        self, row: np.ndarray, do: np.ndarray, after: np.ndarray, achieved: np.ndarray
    ) -> dict[int, Change]:
        altered = self.engine.output.differ(self.engine.before[row], after)
        order = np.lexsort([self._lead(row, after).round(9), ~achieved])
        order = order[altered[order]]
        names, values = self.vocabulary.names, self.vocabulary.values
        return {
            row[at]: Change(
                changes={names[k]: values[k][do[at, k]] for k in np.flatnonzero(do[at] >= 0)},
                after=after[at].tolist(),
                decision=np.asarray(self.engine.output.decision(after[at])).tolist(),
                achieved=bool(achieved[at]),
                measured_on=self.engine.measured_on(self.on_model),
            )
            for at in order[np.unique(row[order], return_index=True)[1]]
        }
