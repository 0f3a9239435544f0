"""Measure each concept's shortfall: how far the score moves when an input gets what its peers have there."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np

from whybox.core.peers import Peers
from whybox.engine.engine import Answers, Engine, single_changes
from whybox.engine.fit import Fit
from whybox.engine.model import BEYOND_NOISE
from whybox.maths.magnitudes import RELATIVE, SINGLE_PRECISION

SLIGHT = 0.01  # of an input's largest effect: less is no principal reason
MINOR = 0.1  # of its largest shortfall, on the scale of the link: less is within what the peers' mean may err
PROTECTIVE = 0.03  # of the largest mean effect: how much a concept must help before its lack is a reason
Loans = tuple[np.ndarray, np.ndarray, np.ndarray]  # for each edit: its input, each concept's donor, the part


class Shortfalls:
    """Of some `rows` of an engine, against one decision. Without `peers`, from each concept's best value.

    Arrays are rows × concepts. `effect` is 0 where there is no shortfall, and otherwise a `donor` or a `code`
    makes it up. Means over peers are taken on the output's link.
    """

    def __init__(self, fit: Fit, engine: Engine, rows: np.ndarray, against: int, peers: Peers | None) -> None:
        self.fit, self.engine, self.rows, self.against, self.peers = fit, engine, rows, against, peers
        output, sizes, before = engine.output, fit.vocabulary.sizes, engine.before[rows]
        self.scores = np.asarray(fit.typical)
        self.starts, self.typical = np.cumsum(sizes) - sizes, output.support(self.scores, against)
        self.binary = np.array([each == [0, 1] for each in fit.vocabulary.values])
        self.noise = BEYOND_NOISE * np.sqrt(2) * (engine.model.error if engine.model else 0)
        self.cohorts = {k: each for k, each in enumerate(peers.cohorts if peers else ()) if each}
        self.donor, self.code = np.full((2, len(rows), len(sizes)), -1)
        self.missed, self.effect = np.zeros(self.code.shape, bool), np.zeros(self.code.shape)
        shifts, self._gains = np.zeros((*self.code.shape, before.shape[1])), dict[int, np.ndarray]()
        if self.cohorts and len(rows) and on_model(engine):
            self._by_cells(shifts)
        if (self.donor < 0).any():
            self._by_value(shifts)
        size = self.effect
        if peers:
            linked, size = output.link(before)[:, None], self._size(shifts)
            start, end = (output.support(output.unlink(each), against) for each in (linked, linked + shifts))
            least = np.maximum(SINGLE_PRECISION * np.abs(start), self.noise * (self.donor >= 0))
            self.effect = np.where((start - end > least) & (size > SINGLE_PRECISION), start - end, 0)
        self.effect[size < size.max(axis=1, keepdims=True) * (MINOR if peers else SLIGHT)] = 0
        # In single precision, so that a model's rounding, which varies with the batch, breaks no tie.
        self.order = np.argsort(-self.effect.astype(np.float32), axis=1, kind="stable")

    def ranked(self, at: int) -> list[int]:
        """The concepts that fall short in one of the rows, the furthest first."""
        return self.order[at, : np.count_nonzero(self.effect[at])].tolist()

    def is_worse(self, concept: int, code: int) -> bool:
        """Is this to have the concept, or a worse level of it than the peers have?"""
        own = self.starts[concept] + np.arange(self.fit.vocabulary.sizes[concept])
        usual = self.typical[own] @ self.peers.shares[own] if self.peers else np.inf
        return bool(code if self.binary[concept] else self.typical[own[code]] > usual)

    def gains(self, concept: int) -> np.ndarray:
        """The concept's rows that fall short × parts × donors: what each part does when it is lent alone."""
        cohort, at = self.cohorts[concept], np.flatnonzero(self.effect[:, concept])
        typical = self.typical[self.starts[concept] :]
        whole = typical[self.engine.query.codes[self.rows[at], concept], None] - typical[cohort.values]
        if concept in self._gains:
            whole = np.where(self.donor[at, concept, None] >= 0, self._gains[concept][at], whole)
        # The whole donors decide where no part does anything alone, or the model cannot be asked.
        return RELATIVE * whole[:, None] + self._followed_up[0].get(concept, np.zeros((cohort.parts, 1)))

    @property
    def unexplained(self) -> np.ndarray:
        """The share of each row's margin that is left with all its shortfalls made up, or else the first."""
        margin, after = self.engine.output.margin, self._followed_up[1]
        left = np.fmin.reduce(margin(after, self.against).reshape(2, -1), initial=np.inf)
        shares = (left / margin(self.engine.before[self.rows], self.against).clip(1e-300)).clip(0, 1)
        return np.where(self.effect.any(axis=1), shares, 1)

    @cached_property
    def _followed_up(self) -> tuple[dict[int, np.ndarray], np.ndarray]:
        """From one more call: the gains of single parts; and the scores that `unexplained` reads."""
        engine, short, row = self.engine, self.effect > 0, np.tile(self.rows, 2)
        made = np.vstack([short, short & (self.order[:, :1] == np.arange(short.shape[1]))])
        codes, donors = (np.where(made, np.vstack([each, each]), -1) for each in (self.code, self.donor))
        do = np.where(codes >= 0, codes, engine.query.codes[row])
        if not (donors >= 0).any():
            return {}, engine.answer(row, do, on_model(engine)).after
        split = [k for k in self._gains if self.cohorts[k].parts > 1 and short[:, k].any()]
        asked = [self._loans(k, self.rows[short[:, k]], range(self.cohorts[k].parts)) for k in split]
        (after, _), *answers = self._ask([(row, donors, np.full(len(row), -1)), *asked], do)
        shifts = (
            self._shifts(k, *each) for k, each in zip(split, zip(asked, answers, strict=True), strict=True)
        )
        return {k: np.nan_to_num(self._size(each)) for k, each in zip(split, shifts, strict=True)}, after

    def _by_cells(self, shifts: np.ndarray) -> None:
        """Lend each row every donor's cells. To lack a mostly bad trait is no fault."""
        asked = [self._loans(k, self.rows, [-1]) for k in self.cohorts]
        for (k, cohort), loans, answers in zip(self.cohorts.items(), asked, self._ask(asked), strict=True):
            own, start = self._shifts(k, loans, answers)[:, 0], self.starts[k]
            if self.binary[k] and self.typical[start + 1] > self.typical[start]:
                acquired = np.outer(self.engine.query.codes[self.rows, k] == 0, cohort.values == 1)
                own[acquired & (self._size(own) > 0)] = 0
            mean = np.einsum("rdc,d->rc", own, cohort.weights)
            lent, self._gains[k] = ~np.isnan(mean[:, 0]), self._size(own)
            beyond = self._gains[k] - self._size(mean)[:, None]  # the least that does more than the mean
            lost = np.isnan(answers[0][:, 0]).reshape(beyond.shape)
            self.donor[lent, k] = np.lexsort([np.abs(beyond), beyond <= SINGLE_PRECISION, lost])[lent, 0]
            shifts[lent, k] = mean[lent]

    def _loans(self, concept: int, rows: np.ndarray, parts: Iterable[int]) -> Loans:
        """Each part from each donor, for each row."""
        parts, count = np.fromiter(parts, int), len(self.cohorts[concept].weights)
        at, part, donor = np.indices((len(rows), len(parts), count)).reshape(3, -1)
        donors = np.full((len(at), len(self.starts)), -1, dtype=np.int8)
        donors[:, concept] = donor
        return rows[at], donors, parts[part]

    def _ask(self, asked: list[Loans], do: np.ndarray | None = None) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each of these: the scores, NaN where an edit is impossible; and whether it changes its input.

        The first edits get the codes `do` beforehand.
        """
        engine, cohorts = self.engine, [self.cohorts.get(k) for k in range(len(self.starts))]
        row, donors, parts = map(np.concatenate, zip(*asked, strict=True))
        after, codes = engine.before[row], engine.query.codes[row]
        if do is not None:
            codes[: len(do)] = do
        changed = (codes != engine.query.codes[row]).any(axis=1)
        for start in range(0, len(row), engine.at_once):
            at = slice(start, start + engine.at_once)
            real = (
                engine.edited(row[at], codes[at]) if changed[at].any() else engine.query.inputs.take(row[at])
            )
            lend = next(iter(self.cohorts.values())).lend
            edited, lent, possible = lend(real, self.fit.constraints, cohorts, donors[at], parts[at])
            changed[at] |= lent
            after[at][changed[at]] = np.nan
            if len(some := np.flatnonzero(changed[at] & possible)) and engine.model:
                after[start + some] = engine.model.ask(edited.take(some))
        ends = np.cumsum([0, *(len(each[0]) for each in asked)]).tolist()
        return [(after[a:b], changed[a:b]) for a, b in pairwise(ends)]

    def _shifts(self, concept: int, loans: Loans, answers: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """Rows × parts × donors × linked scores. An impossible edit gets the mean of the other changes."""
        link, (after, changed), weights = self.engine.output.link, answers, self.cohorts[concept].weights
        shape = (-1, max(loans[2][-1] + 1, 1), len(weights))
        shifts = (link(after) - link(self.engine.before[loans[0]])).reshape(*shape, after.shape[1])
        if not (lost := np.isnan(shifts)).any():
            return shifts
        weights = (changed.reshape(shape) * weights)[..., None] * ~lost
        with np.errstate(invalid="ignore"):
            mean = np.nansum(shifts * weights, axis=2, keepdims=True) / weights.sum(axis=2, keepdims=True)
        return np.where(lost, mean, shifts)

    def _by_value(self, shifts: np.ndarray) -> None:
        """Set the other values of each concept that got no cells. One `helps` if it may be put to a person.

        Where the row's own edit missed, or did no more than the model's noise, the change is taken to do what
        it does to rows in general.
        """
        fit, engine, typical, starts = self.fit, self.engine, self.typical, self.starts
        output, support, against = engine.output, engine.output.support, self.against
        row, value, answers = direct_changes(engine, self.rows, self.donor < 0)
        concept, start = starts.searchsorted(value, "right") - 1, support(engine.before[row], against)
        own, code = engine.query.codes[row, concept], value - starts[concept]
        # A surrogate gives every concept some effect, so there the whole interval must help.
        ends = [answers.after] if on_model(engine) else [answers.lower, answers.upper]
        helps = np.all([start - support(e, against) > SINGLE_PRECISION * np.abs(start) for e in ends], axis=0)
        missed = answers.missed | answers.unclear
        guess = engine.before[row] + self.scores[value] - self.scores[starts[concept] + own]
        after = np.where(missed[:, None], guess.clip(*output.bounds), answers.after)
        # That a change helps one row may be a quirk of the model. So the new value must be the better one in
        # general; or else this person has the trait, and it costs them more than it gives to others.
        effect, in_general = start - support(after, against), typical[starts[concept] + own] - typical[value]
        largest = (np.maximum.reduceat(typical, starts) - np.minimum.reduceat(typical, starts)).max()
        least = max(PROTECTIVE * largest, self.noise / np.sqrt(fit.domain.sample // 5))  # as `typical` is of
        helps = np.where(missed, in_general > least, helps)
        has = self.binary[concept] & (own == 1)
        helps &= np.where(has, effect > -in_general, in_general > PROTECTIVE * largest)
        if fit.doubtful is not None:
            literal = engine.concepts.literal[concept] & on_model(engine)
            helps &= literal | ~(fit.doubtful[concept, own] | fit.doubtful[concept, code])
        at, gain = self.rows.searchsorted(row), effect * helps
        if self.peers:
            weights = self.peers.shares[value] * (helps | (effect < 0))
            moves = weights[:, None] * (output.link(after) - output.link(engine.before[row]))
            np.add.at(shifts, (at, concept), moves)
            gain = self._size(moves)
        best = np.lexsort([-code, gain.astype(np.float32)])  # the last of each place stays
        place = at[best], concept[best]
        self.code[place], self.missed[place], self.effect[place] = code[best], missed[best], gain[best]

    def _size(self, shifts: np.ndarray) -> np.ndarray:
        """How far shifts of the linked scores lead away from the decision."""
        return -self.engine.output.support(shifts, self.against)


def direct_changes(
    engine: Engine, rows: np.ndarray, wanted: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, Answers]:
    """Set each value that these rows lack, with the rest held: the row, the value's number, the answer.

    `wanted` is a mask of rows × concepts, of which the changes that have a meaning are made; by default, all.
    """
    codes = engine.query.codes[rows]
    row, value, do = single_changes(codes, engine.concepts.sizes)
    if wanted is not None:
        asked = engine.possible(rows[row], do) & wanted[row, do.argmax(axis=1)]
        row, value, do = row[asked], value[asked], do[asked]
    return rows[row], value, engine.answer(rows[row], np.where(do >= 0, do, codes[row]), on_model(engine))


def on_model(engine: Engine) -> bool:
    return engine.measurable(np.arange(len(engine.concepts.sizes)))
