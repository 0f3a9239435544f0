"""Answer questions: find the patterns that each leads to, edit the input to show them, and ask the model."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from whybox.asking.causal import CausalModel, Counterfactuals
from whybox.asking.query import Query
from whybox.concepts import Concepts
from whybox.maths.branches import branches_of, first_of, thin
from whybox.maths.hashing import distinct, mix, row_keys, uniform
from whybox.modalities import Inputs
from whybox.outputs import Output, Scale
from whybox.results import SURROGATE

MOST_EDITS = 16  # for one question; more branches than that are sampled
QUESTIONS_AT_ONCE = 8192


class Model(NamedTuple):
    """What edited inputs are put to: the black box, or a fit's imitation of it."""

    ask: Callable[[Inputs], np.ndarray]
    measured_on: str


@dataclass(frozen=True)
class Answers:
    """A line for each question."""

    after: np.ndarray
    drawn: np.ndarray  # questions × draws × classes: `after` is their mean
    lower: np.ndarray
    upper: np.ndarray
    codes: np.ndarray  # of the likeliest outcome
    on_likeliest: np.ndarray  # the scores of its first edit
    achieved: np.ndarray  # whether the likeliest edit, read back, shows what was set
    carrier: np.ndarray  # these two are as in `Outcomes`
    carried: np.ndarray


@dataclass(frozen=True)
class Engine:
    """For the inputs of one query."""

    concepts: Concepts
    causal: CausalModel
    world: Counterfactuals
    model: Model | None
    at_once: int  # edited inputs
    watch: Callable[[np.ndarray, np.ndarray, Inputs], None] | None = None  # is shown each batch of edits

    @property
    def query(self) -> Query:
        return self.world.query

    @property
    def output(self) -> Output:
        return self.world.output

    @property
    def before(self) -> np.ndarray:
        return self.world.before

    def measurable(self, concepts: np.ndarray) -> bool:
        """Can the model be asked about these? Every concept that may change with them must be editable."""
        if self.model is None or not self.causal.edits:
            return False
        moving = self.causal.reached(np.isin(np.arange(len(self.concepts.sizes)), concepts))
        return bool(self.concepts.editable[moving].all())

    def measured_on(self, on_model: bool) -> str:
        return self.model.measured_on if on_model and self.model else SURROGATE

    def answer(self, row: np.ndarray, do: np.ndarray, on_model: bool, scale: Scale | None = None) -> Answers:
        """Answer each question, `do[i]` of input `row[i]`, by asking the model or else the surrogate.

        With `scale`, `after` is the mean of that function of the scores, and no interval is worked out.
        """
        size = min(self.at_once, QUESTIONS_AT_ONCE) if on_model else QUESTIONS_AT_ONCE
        if len(row) <= size:
            answers = self._answer(row, do, on_model, scale)
        else:
            # Questions share work only within a batch, so those with the same intervention go together.
            order = np.argsort(row_keys(do), kind="stable")
            parts = [self._answer(row[at], do[at], on_model, scale) for at in _batches(order, size)]
            columns = (np.concatenate([getattr(part, e.name) for part in parts]) for e in fields(Answers))
            back = np.argsort(order)
            answers = Answers(*(column[back] for column in columns))
        missed = np.flatnonzero(~answers.achieved)
        if scale is None and len(missed) and self.world.predicted is not None:
            # An edit that does not show its concept may understate it, so the surrogate gets a say.
            guess = self.answer(row[missed], do[missed], on_model=False)
            answers.lower[missed] = np.minimum(answers.lower[missed], guess.lower)
            answers.upper[missed] = np.maximum(answers.upper[missed], guess.upper)
        return answers

    def measure(self, row: np.ndarray, new: np.ndarray, read: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The model's scores on each input edited to `new`; and the codes that those marked `read` show.

        Only the first draw is made, which is enough for a mean over many inputs.
        """
        scores, shown = self._measure(row, new, read, 1)
        return scores[0], shown

    def _measure(
        self, row: np.ndarray, new: np.ndarray, read: np.ndarray, draws: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same for several draws: draws × inputs × classes. The first is the one read."""
        assert self.model is not None and self.query.scores is not None
        visible, old = self.concepts.visible, self.query.codes[row]
        new, scores = np.where(visible, new, old), np.stack([self.query.scores[row]] * draws)
        shown = np.full(old.shape, -1, dtype=np.int8)
        altered = np.flatnonzero((new != old).any(axis=1))
        holders, groups = distinct(mix(row_keys(new[altered])) + row[altered].astype(np.uint64))
        looked = np.bincount(groups, read[altered], len(holders)) > 0
        for part in _batches(np.arange(len(holders)), self.at_once):
            at, some = altered[holders[part]], np.flatnonzero(looked[part])
            real = self.query.inputs.take(row[at])
            edited = self.concepts.edit(real, old[at], new[at])
            others = [self.concepts.drawn(real, old[at], new[at], draw) for draw in range(1, draws)]
            scores[:, at] = _asked_once(self.model, [edited, *others])
            if len(some):
                shown[at[some]] = np.where(visible, self.concepts.read(edited.take(some)), -1)
            if self.watch:
                self.watch(row[at], new[at], edited)
        source = altered[holders][groups]
        scores[:, altered], shown[altered] = scores[:, source], shown[source]
        return scores, shown

    def _answer(self, row: np.ndarray, do: np.ndarray, on_model: bool, scale: Scale | None) -> Answers:
        """One batch: act, sample the branches if they are many, score each, and take their weighted mean."""
        codes, before = self.query.codes[row], self.before[row]
        if not len(row):
            nothing = np.zeros(0, dtype=int)
            empty = before, before, codes, before, nothing > 0, nothing, 1.0 * nothing
            return Answers(before, before[:, None], *empty)
        outcomes, places = self.world.act(row, do, intervals=scale is None)
        ask, branch = branches_of(outcomes.counts, places)
        weights = outcomes.weights[branch]
        if on_model and outcomes.counts[places].max() > MOST_EDITS:
            kept, factor = thin(ask, weights, uniform(self.query.keys[row] + row_keys(do), 0), MOST_EDITS)
            ask, branch, weights = ask[kept], branch[kept], weights[kept] * factor
        starts = first_of(ask)
        top = np.flatnonzero(weights == np.maximum.reduceat(weights, starts)[ask])
        likeliest = top[first_of(ask[top])]
        if on_model:
            changes, read = outcomes.changes[branch], np.bincount(likeliest, minlength=len(ask)) > 0
            new = np.where(changes >= 0, changes, codes[ask])
            scores, shown = self._measure(row[ask], new, read, self.concepts.draws)
            achieved = ((shown[likeliest] == do) | (do < 0) | (do == codes)).all(axis=1)
        else:
            scores = self.world.predict(row[ask], outcomes.shifts[branch])[None]
            achieved = np.ones(len(row), bool)
        start, scores = (
            (before, scores) if scale is None else (scale(before), np.stack([*map(scale, scores)]))
        )
        # As a sum of changes, so that a what-if that changes nothing gives back `before` to the last bit.
        drawn = start + np.add.reduceat(weights[:, None] * (scores - start[ask]), starts, axis=1)
        lower = upper = after = _mean(drawn)
        if scale is None:
            drawn, unsure = drawn.clip(*self.output.bounds), ~self._literal(do)[:, None] if on_model else 1
            after = after.clip(*self.output.bounds)
            # The interval reaches from the lowest draw to the highest, and then as far as the fit is unsure.
            lower = self.output.widened(after, outcomes.low[places] * unsure) + (drawn.min(axis=0) - after)
            upper = self.output.widened(after, outcomes.high[places] * unsure) + (drawn.max(axis=0) - after)
            lower, upper = lower.clip(*self.output.bounds), upper.clip(*self.output.bounds)
        changes = outcomes.changes[branch[likeliest]]
        new = np.where(changes >= 0, changes, codes)
        carriers = outcomes.carrier[places], outcomes.carried[places]
        return Answers(
            after, drawn.swapaxes(0, 1), lower, upper, new, scores[0, likeliest], achieved, *carriers
        )

    def _literal(self, do: np.ndarray) -> np.ndarray:
        """Questions in which nothing moves but literal concepts that are set."""
        literal = self.concepts.literal
        if not literal.any():
            return np.zeros(len(do), dtype=bool)
        return ~(self.causal.reached(do >= 0) & ~((do >= 0) & literal)).any(axis=1)


def _asked_once(model: Model, draws: list[Inputs]) -> np.ndarray:
    """Draws × inputs × classes. An edit that repeats an earlier draw's is not put to the model again."""
    scores = np.stack([model.ask(draws[0])] * len(draws))
    for draw, edited in enumerate(draws[1:], 1):
        fresh = np.ones(len(edited), dtype=bool)
        for earlier in range(draw):
            same = ~edited.unlike(draws[earlier])
            scores[draw, same], fresh = scores[earlier, same], fresh & ~same
        if fresh.any():
            scores[draw, fresh] = model.ask(edited.take(np.flatnonzero(fresh)))
    return scores


def _mean(drawn: np.ndarray) -> np.ndarray:
    """Over the first axis; exact where all draws agree."""
    return drawn[0] if len(drawn) == 1 else drawn[0] + (drawn - drawn[0]).mean(axis=0)


def _batches(positions: np.ndarray, size: int) -> list[np.ndarray]:
    return [positions[start : start + size] for start in range(0, len(positions), size)]


def single_changes(codes: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row and each value that it does not have: the row, the value's number, and the `do`."""
    concept = np.repeat(np.arange(len(sizes)), sizes)
    value = np.arange(len(concept)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    row, alternative = np.nonzero(codes[:, concept] != value)
    do = np.where(concept[:, None] == np.arange(len(sizes)), value[:, None], -1).astype(np.int8)
    return row, alternative, do[alternative]
