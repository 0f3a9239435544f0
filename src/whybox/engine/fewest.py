"""The fewest concept changes that alter a decision. The surrogate screens; the black box confirms."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from whybox.engine.describing import ROWS_AT_ONCE, described
from whybox.engine.engine import Engine
from whybox.io.concepts import Vocabulary
from whybox.maths.hashing import mix, row_keys
from whybox.outputs import unscaled
from whybox.results import Change, Explanations
from whybox.results.edits import EditBatch
from whybox.results.sentences import MEASURED, in_words

MOST_CHANGES = 4
POOLS = {2: 14, 3: 10, 4: 8}  # sets of each size are made of this many of the row's strongest single changes
CHECKED = 12  # sets of each size that are put to the black box


@dataclass
class Search:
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
        sizes = self.vocabulary.sizes
        concept, value = np.repeat(np.arange(len(sizes)), sizes), np.concatenate([*map(np.arange, sizes)])
        lead = np.where(self.allowed[rows], self._lead(rows[:, None], self.singles.after[rows]), np.inf)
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
                found |= self._best(
                    row, do, {n: getattr(self.singles, n)[row, sets[:, 0]] for n in MEASURED}, []
                )
                continue
            kept = self._screened(row, do, sets)
            answers = self.engine.answer(row[kept], do[kept], self.on_model, unscaled)
            found |= self._best(
                row[kept], do[kept], {n: getattr(answers, n) for n in MEASURED}, answers.edits
            )
        self.found |= {int(row): found.get(row) for row in rows}

    def _lead(self, row: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return self.engine.output.lead(self.engine.before[row], scores)

    def _screened(self, row: np.ndarray, do: np.ndarray, sets: np.ndarray) -> np.ndarray:
        """The sets that are worth a query: by the surrogate, or else by the sum of their single changes."""
        if not self.on_model:
            return np.arange(len(row))
        if self.engine.world.predicted is None:
            lead = self._lead(row[:, None], self.singles.after[row[:, None], sets]).sum(axis=1)
        else:
            lead = self._lead(row, self.engine.answer(row, do, False, unscaled).after)
        order = np.lexsort([lead.round(9), row])
        return order[np.arange(len(row)) - np.searchsorted(row, row[order]) < CHECKED]

    def _best(
        self, row: np.ndarray, do: np.ndarray, outcome: dict[str, np.ndarray], edits: list[EditBatch]
    ) -> dict[int, Change]:
        engine, after, missed = self.engine, outcome["after"], outcome.pop("missed")
        order = np.lexsort([self._lead(row, after).round(9), ~outcome["achieved"]])
        order = order[(engine.output.differ(engine.before[row], after) & ~missed)[order]]
        best = order[np.unique(row[order], return_index=True)[1]]
        chosen = _keys(row[best], do[best])
        self.edits += [each.take(np.isin(_keys(each.position, each.asked), chosen)) for each in edits]
        pieces = described(engine, row[best], do[best], outcome["on_edit"][best]) if self.on_model else None
        names, values = self.vocabulary.names, self.vocabulary.values
        return {
            row[at]: Change(
                changes={names[k]: values[k][do[at, k]] for k in np.flatnonzero(do[at] >= 0)},
                decision=np.asarray(engine.output.decision(after[at])).tolist(),
                measured_on=engine.measured_on(self.on_model),
                edit=in_words(pieces[turn]) if pieces else "",
                **{name: each[at].tolist() for name, each in outcome.items()},
            )
            for turn, at in enumerate(best)
        }


def _keys(row: np.ndarray, do: np.ndarray) -> np.ndarray:
    return mix(row_keys(do)) + row.astype(np.uint64)
