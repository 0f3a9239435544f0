"""Answer questions: find the patterns that each leads to, edit the input to show them, and ask the model."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from whybox.core.concepts import Concepts
from whybox.core.domain import Inputs
from whybox.engine.causal import CausalModel, Counterfactuals
from whybox.engine.query import Query
from whybox.maths.branches import branches_of, first_of, thin
from whybox.maths.hashing import distinct, mix, row_keys, uniform
from whybox.outputs import Output, Scale
from whybox.results import BLACK_BOX, SURROGATE
from whybox.results.edits import EDIT, EditBatch

MOST_EDITS = 16  # for one question; more branches than that are sampled
QUESTIONS_AT_ONCE = 8192


class Model(NamedTuple):
    """What edited inputs are put to: the black box, or a fit's imitation of it."""

    ask: Callable[[Inputs], np.ndarray]
    measured_on: str
    is_another: bool = False  # than the fit's own, so that nothing which the fit learned of that holds
    noise: float = 0.0  # the standard deviation of its answers to one input


@dataclass(frozen=True)
class Answers:
    """A line for each question. Its *own edit* sets what was asked, holds all else, and is the first draw."""

    after: np.ndarray
    drawn: np.ndarray  # questions × draws × classes: `after` is their mean
    lower: np.ndarray
    upper: np.ndarray
    on_edit: np.ndarray  # the scores of the own edit; `after`, where the surrogate answered
    mean_of: np.ndarray  # how many different edits `after` is the mean of
    followed: np.ndarray  # whether other concepts may change in turn
    codes: np.ndarray  # of the likeliest outcome
    on_likeliest: np.ndarray  # the scores of its first edit
    achieved: np.ndarray  # whether the likeliest edit, read back, shows what was set
    missed: np.ndarray  # whether it is no evidence: it does not show that, and not for a fault of the reader
    mediator: np.ndarray  # these two are as in `Outcomes`
    proportion_mediated: np.ndarray
    edits: list[EditBatch] = field(default_factory=list)  # all that the black box was shown


class _Measured(NamedTuple):
    scores: np.ndarray  # draws × inputs × classes
    shares: np.ndarray  # draws × inputs: of the mean. A draw that repeats an earlier one gives that its share
    shown: np.ndarray  # inputs × concepts: the codes that the first draw shows, where it was read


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

    def edited(self, row: np.ndarray, new: np.ndarray, draw: int = 0) -> Inputs:
        """Each input `row[i]`, edited to have the codes `new[i]`."""
        real, old = self.query.inputs.take(row), self.query.codes[row]
        return self.concepts.drawn(real, old, np.where(self.concepts.visible, new, old), draw)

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
            names = [each.name for each in fields(Answers) if each.name != "edits"]
            columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
            back, edits = np.argsort(order), [each for part in parts for each in part.edits]
            answers = Answers(**{name: column[back] for name, column in columns.items()}, edits=edits)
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
        scores, _, shown = self._measure(row, new, read, 1)
        return scores[0], shown

    def _measure(self, row: np.ndarray, new: np.ndarray, read: np.ndarray, draws: int) -> _Measured:
        assert self.model is not None and self.query.scores is not None
        visible, old = self.concepts.visible, self.query.codes[row]
        new, scores = np.where(visible, new, old), np.stack([self.query.scores[row]] * draws)
        shown, shares = np.full(old.shape, -1, dtype=np.int8), np.zeros((draws, len(row)))
        altered = np.flatnonzero((new != old).any(axis=1))
        holders, groups = distinct(mix(row_keys(new[altered])) + row[altered].astype(np.uint64))
        looked, shares[0] = np.bincount(groups, read[altered], len(holders)) > 0, 1
        for part in _batches(np.arange(len(holders)), self.at_once):
            at, some = altered[holders[part]], np.flatnonzero(looked[part])
            edited = [self.edited(row[at], new[at], draw) for draw in range(draws)]
            scores[:, at], shares[:, at] = _asked_once(self.model, edited)
            if len(some):
                shown[at[some]] = np.where(visible, self.concepts.read(edited[0].take(some)), -1)
            if self.watch:
                self.watch(row[at], new[at], edited[0])
        source = altered[holders][groups]
        scores[:, altered], shares[:, altered], shown[altered] = (
            scores[:, source],
            shares[:, source],
            shown[source],
        )
        return _Measured(scores, shares, shown)

    def _answer(self, row: np.ndarray, do: np.ndarray, on_model: bool, scale: Scale | None) -> Answers:
        """One batch: act, sample the branches if they are many, score each, and take their weighted mean."""
        codes, before = self.query.codes[row], self.before[row]
        if not len(row):
            none = np.zeros(0, dtype=int)
            rest = before, before, before, none, none > 0, codes, before, none > 0, none > 0, none, 1.0 * none
            return Answers(before, before[:, None], *rest)
        outcomes, places = self.world.act(row, do, intervals=scale is None)
        ask, branch = branches_of(outcomes.counts, places)
        weights = outcomes.weights[branch]
        if on_model and outcomes.counts[places].max() > MOST_EDITS:
            kept, factor = thin(ask, weights, uniform(self.query.keys[row] + row_keys(do), 0), MOST_EDITS)
            ask, branch, weights = ask[kept], branch[kept], weights[kept] * factor
        starts, changes = first_of(ask), outcomes.changes[branch]
        top = np.flatnonzero(weights == np.maximum.reduceat(weights, starts)[ask])
        likeliest, new = top[first_of(ask[top])], np.where(changes >= 0, changes, codes[ask])
        is_own = (new == np.where(do >= 0, do, codes)[ask]).all(axis=1)
        if on_model:
            scores, on_edit, mean_of, achieved, edits = self._put_to_model(
                row, do, ask, new, weights, likeliest, is_own
            )
        else:
            scores, on_edit, edits = self.world.predict(row[ask], outcomes.shifts[branch])[None], None, []
            mean_of, achieved = np.zeros(len(row), int), np.ones(len(row), bool)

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
        return Answers(
            after=after,
            drawn=drawn.swapaxes(0, 1),
            lower=lower,
            upper=upper,
            on_edit=after if on_edit is None else on_edit,
            mean_of=mean_of,
            followed=np.logical_or.reduceat(~is_own, starts),
            codes=new[likeliest],
            on_likeliest=scores[0, likeliest],
            achieved=achieved,
            missed=self._missed(row, do, new[likeliest], achieved),
            mediator=outcomes.mediator[places],
            proportion_mediated=outcomes.proportion_mediated[places],
            edits=edits,
        )

    def _put_to_model(
        self,
        row: np.ndarray,
        do: np.ndarray,
        ask: np.ndarray,
        new: np.ndarray,
        weights: np.ndarray,
        likeliest: np.ndarray,
        is_own: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[EditBatch]]:
        """The branches' scores; each question's `on_edit`, `mean_of` and `achieved`; and the record."""
        codes, count = self.query.codes[row], len(ask)
        # The own edit is always made, since it is the one that a sentence shows. It may have no weight.
        lacking = np.flatnonzero(np.bincount(ask, is_own) == 0)
        ask, new = np.append(ask, lacking), np.vstack([new, np.where(do >= 0, do, codes)[lacking]])
        weights, is_own = np.append(weights, 0.0 * lacking), np.append(is_own, lacking >= 0)
        read = np.bincount(likeliest, minlength=len(ask)) > 0
        scores, shares, shown = self._measure(row[ask], new, read, self.concepts.draws)
        achieved = ((shown[likeliest] == do) | (do < 0) | (do == codes)).all(axis=1)
        on_edit, edits = np.empty_like(scores[0, likeliest]), []
        on_edit[ask[is_own]] = scores[0, is_own]
        for draw, share in enumerate(shares if self.measured_on(True) == BLACK_BOX else ()):
            made = EditBatch.single(
                partial(self.edited, draw=draw), EDIT, row[ask], new, do[ask], scores[draw]
            )
            made = replace(made, weight=weights * share, achieved=achieved[ask])
            edits.append(made.take((share > 0) & (new != codes[ask]).any(axis=1)))
        mean_of = np.bincount(ask, np.count_nonzero(weights * shares, axis=0)).astype(int)
        return scores[:, :count], on_edit, mean_of, achieved, edits

    def _missed(self, row: np.ndarray, do: np.ndarray, new: np.ndarray, achieved: np.ndarray) -> np.ndarray:
        """A concept that no input shows has nothing to miss, and a shift misses only if it moves nothing."""
        moved = (do >= 0) & (do != self.query.codes[row]) & self.concepts.visible
        missed = ~achieved & moved.any(axis=1)
        if len(at := np.flatnonzero(missed & ~(moved & ~self.concepts.shifted).any(axis=1))):
            missed[at] = ~self.edited(row[at], new[at]).unlike(self.query.inputs.take(row[at]))
        return missed

    def _literal(self, do: np.ndarray) -> np.ndarray:
        """Questions in which nothing moves but literal concepts that are set."""
        literal = self.concepts.literal
        if not literal.any():
            return np.zeros(len(do), dtype=bool)
        return ~(self.causal.reached(do >= 0) & ~((do >= 0) & literal)).any(axis=1)


def _asked_once(model: Model, draws: list[Inputs]) -> tuple[np.ndarray, np.ndarray]:
    """The scores and shares of `_Measured`. An edit that repeats an earlier draw's is not asked again."""
    scores, first = np.stack([model.ask(draws[0])] * len(draws)), np.zeros((len(draws), len(draws[0])), int)
    for draw, edited in enumerate(draws[1:], 1):
        first[draw] = draw
        for earlier in reversed(range(draw)):
            first[draw, ~edited.unlike(draws[earlier])] = earlier
        scores[draw] = scores[first[draw], np.arange(len(edited))]
        if len(fresh := np.flatnonzero(first[draw] == draw)):
            scores[draw, fresh] = model.ask(edited.take(fresh))
    return scores, np.array([(first == draw).mean(axis=0) for draw in range(len(draws))])


def _mean(drawn: np.ndarray) -> np.ndarray:
    """Over the first axis; exact where all draws agree."""
    return drawn[0] if len(drawn) == 1 else drawn[0] + (drawn - drawn[0]).mean(axis=0)


def _batches(positions: np.ndarray, size: int) -> list[np.ndarray]:
    return [positions[start : start + size] for start in range(0, len(positions), size)]


def all_values(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The concept and the code of every value, in turn."""
    concept = np.repeat(np.arange(len(sizes)), sizes)
    return concept, np.arange(len(concept)) - (np.cumsum(sizes) - sizes)[concept]


def single_changes(codes: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row and each value that it does not have: the row, the value's number, and the `do`."""
    concept, value = all_values(sizes)
    row, alternative = np.nonzero(codes[:, concept] != value)
    do = np.where(concept[:, None] == np.arange(len(sizes)), value[:, None], -1).astype(np.int8)
    return row, alternative, do[alternative]
