"""The default's what-ifs: on the black box through edits, or on the surrogate with the remainder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whybox.asking.query import Answers, Query
from whybox.blackbox import BlackBox
from whybox.concepts.labels.editing import GivenEditor, TableEditor
from whybox.maths.hashing import distinct, mix, row_keys, uniform
from whybox.maths.softmax import softmax
from whybox.scm.discrete.model import DiscreteModel
from whybox.scm.discrete.propagation import first_of, propagate, thin

MOST_EDITS = 16  # for one question; more branches than that are sampled
QUESTIONS_AT_ONCE = 8192
IMAGE_QUESTIONS_AT_ONCE = 256

Scale = Callable[[np.ndarray], np.ndarray]


def unscaled(scores: np.ndarray) -> np.ndarray:
    return scores


@dataclass(frozen=True)
class Counterfactuals:
    """For the rows of one query. A question is a position in `row`, with the same line of `do`."""

    surrogate: DiscreteModel
    query: Query
    box: BlackBox | None
    editor: TableEditor | GivenEditor | None

    @cached_property
    def base(self) -> np.ndarray:
        return self.surrogate.outcome(self.query.codes, self.query.context)[:, 0]

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.surrogate.link.inverse(self.base)

    @property
    def before(self) -> np.ndarray:
        return self.predicted if self.query.scores is None else self.query.scores

    def measurable(self, concepts: np.ndarray) -> bool:
        """Can the black box be asked? Every concept that may change must be one that the editor knows."""
        if self.box is None or self.editor is None:
            return False
        return bool(self.editor.knows[self.surrogate.reach[concepts].any(axis=0)].all())

    def answer(self, row: np.ndarray, do: np.ndarray, on_box: bool, scale: Scale | None = None) -> Answers:
        """With `scale`, `after` is the mean of that function of the scores, and no interval is worked out."""
        size = IMAGE_QUESTIONS_AT_ONCE if on_box and self.query.rows.frame is None else QUESTIONS_AT_ONCE
        # Questions share work only within a batch, so those with the same intervention go together.
        order = np.argsort(row_keys(do), kind="stable") if len(row) > size else np.arange(len(row))
        batches = np.split(order, range(size, len(row), size))
        answers = Answers.joined([self._answer(row[at], do[at], on_box, scale) for at in batches], order)
        missed = np.flatnonzero(~answers.achieved)
        if scale is None and len(missed):
            # An edit that does not show its concept may understate it, so the surrogate gets a say.
            guess = self.answer(row[missed], do[missed], on_box=False)
            answers.lower[missed] = np.minimum(answers.lower[missed], guess.lower)
            answers.upper[missed] = np.maximum(answers.upper[missed], guess.upper)
        return answers

    def _answer(self, row: np.ndarray, do: np.ndarray, on_box: bool, scale: Scale | None) -> Answers:
        codes, before, link = self.query.codes[row], self.before[row], self.surrogate.link
        if not len(row):
            return Answers(before, before, before, codes, np.zeros(0, bool), np.zeros(0, int), np.zeros(0))
        surrogate = self.surrogate if scale is None else self.surrogate.point
        plan, places = surrogate.plan(codes, do, self.query.context[row])
        ask, branch = _spread(plan.counts, places)
        weights = plan.weights[branch]
        if on_box and plan.counts[places].max() > MOST_EDITS:
            kept, factor = thin(ask, weights, uniform(self.query.keys[row] + row_keys(do), 0), MOST_EDITS)
            ask, branch, weights = ask[kept], branch[kept], weights[kept] * factor
        starts = first_of(ask)
        top = np.flatnonzero(weights == np.maximum.reduceat(weights, starts)[ask])
        likeliest = top[first_of(ask[top])]
        changes = plan.changes[branch if on_box else branch[likeliest]]
        new = np.where(changes >= 0, changes, codes[ask] if on_box else codes)
        if on_box:
            scores, shown = self._measure(row[ask], new, likeliest)
            new, achieved = new[likeliest], ((shown == do) | (do < 0) | (do == codes)).all(axis=1)
        else:
            scores, achieved = (
                self._moved(row[ask], plan.shifts[branch][:, None])[:, 0],
                np.ones(len(row), bool),
            )
        start, scores = (before, scores) if scale is None else (scale(before), scale(scores))
        # As a sum of changes, so that a what-if that changes nothing gives back `before` to the last bit.
        after = start + np.add.reduceat(weights[:, None] * (scores - start[ask]), starts, axis=0)
        lower = upper = after
        if scale is None:
            after, unsure = after.clip(0, 1), ~self._exact(do)[:, None] if on_box else 1
            lower, upper = (link.widened(after, side[places] * unsure) for side in (plan.low, plan.high))
        return Answers(after, lower, upper, new, achieved, plan.carrier[places], plan.carried[places])

    def _moved(self, row: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        return self.surrogate.link.moved(
            self.before[row], self.base[row], shifts, self.query.scores is not None
        )

    def _measure(
        self, row: np.ndarray, new: np.ndarray, checked: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The black box's scores for each edit, and what the `checked` ones show (-1: no edit)."""
        assert self.box is not None and self.editor is not None
        visible, old = self.editor.visible, self.query.codes[row]
        scores, shown = self.before[row], np.full((len(checked), new.shape[1]), -1)
        new = np.where(visible, new, old)
        altered = (new != old).any(axis=1)
        if altered.any():
            holders, groups = distinct(mix(row_keys(new[altered])) + row[altered].astype(np.uint64))
            edited = self.editor(self.query, row[altered][holders], new[altered][holders])
            scores[altered] = self.box.predict_proba(edited.for_model())[groups]
            looked = altered[checked]
            if looked.any():
                read = edited.read(groups[(np.cumsum(altered) - 1)[checked[looked]]])
                shown[looked] = np.where(visible, read, -1)
        return scores, shown

    def _exact(self, do: np.ndarray) -> np.ndarray:
        """Questions that only set columns, and whose answer thus owes nothing to the fit."""
        columns = np.zeros(do.shape[1], dtype=bool)
        if not isinstance(self.editor, TableEditor) or not self.editor.columns:
            return np.zeros(len(do), dtype=bool)
        columns[[each.concept for each in self.editor.columns]] = True
        return ~(((do >= 0) @ self.surrogate.reach) & ~((do >= 0) & columns)).any(axis=1)

    def variations(
        self, row: np.ndarray, do: np.ndarray, scale: Scale, on_box: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The surrogate's change in the scaled scores under each fit, and under each reading of the data.

        Both are questions × fits or readings × classes. The readings are the first fit, the rival graphs and,
        where the black box cannot be asked, the mean score in place of the row's own remainder.
        """
        surrogate, codes, context = self.surrogate, self.query.codes[row], self.query.context[row]
        keys = surrogate.keys(codes, do, context)
        holders, places = distinct(keys)
        asked, found = (codes[holders], do[holders], context[holders], keys[holders]), []
        for turn, graph in enumerate([surrogate.mechanisms, *surrogate.rivals]):
            branches = propagate(graph, *asked, 1 if turn else surrogate.outcome.fits)
            ask, branch = _spread(np.bincount(branches.source), places)
            moved = self._moved(row[ask], surrogate.shifts(asked[0], branches)[branch])
            changes = [scale(moved) - scale(self.before[row[ask]])[:, None]]
            if not turn and not on_box and scale is unscaled and surrogate.expectation:
                altered = (branches.codes != asked[0][branches.source])[branch]
                patterns = np.where(altered, branches.codes[branch], codes[ask]), codes[ask]
                new, old = (softmax(surrogate.expectation(each, context[ask])) for each in patterns)
                changes.append(new - old)
            weights = branches.weights[branch][:, :, None]
            found += [np.add.reduceat(weights[:, : each.shape[1]] * each, first_of(ask)) for each in changes]
        return found[0], np.concatenate([found[0][:, :1], *found[1:]], axis=1)


def _spread(counts: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every branch of every question: the question, and the branch's place in the plan."""
    own = counts[places]
    ask = np.repeat(np.arange(len(places)), own)
    return ask, np.arange(len(ask)) + ((np.cumsum(counts) - counts)[places] - (np.cumsum(own) - own))[ask]
