"""Measure each concept's shortfall: how far the score moves when an input gets what its peers have there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whybox.core.peers import Cohort, Peers
from whybox.engine.engine import Answers, Engine, single_changes
from whybox.engine.fit import Fit
from whybox.engine.model import BEYOND_NOISE
from whybox.maths.magnitudes import RELATIVE, SINGLE_PRECISION
from whybox.results.reasons import Fact

SLIGHT = 0.01  # of an input's largest effect: less is no principal reason
MINOR = 0.1  # of its largest shortfall, on the scale of the link: less is within what the peers' mean may err
PROTECTIVE = 0.03  # of the largest mean effect: how much a concept must help before its lack is a reason


@dataclass(frozen=True)
class Shortfalls:
    """Of some `rows` of an engine, against one decision. Means over peers are taken on the output's link."""

    fit: Fit
    engine: Engine
    rows: np.ndarray
    against: int
    peers: Peers | None  # without them, a row is compared with each concept's best other value

    @cached_property
    def lines(self) -> pd.DataFrame:
        """`row`, `concept`, `effect` and `missed`, largest first; with the `code` or `loan` that helps."""
        if self.peers is None:
            lines = self._by_value(np.ones((len(self.rows), len(self._starts)), bool))[0].query("helps")
            lines = lines.assign(loan=-1, size=lines.effect)
        else:
            lines = self._against(self.peers)
        lines = lines.assign(order=-lines.effect.astype(np.float32))
        lines = lines.sort_values(["row", "order", "concept", "code"]).drop_duplicates(["row", "concept"])
        largest = lines.groupby("row")["size"].transform("max")
        return lines[lines["size"] >= largest * (MINOR if self.peers else SLIGHT)].reset_index(drop=True)

    def facts(self, concept: int, cohort: Cohort, lines: pd.DataFrame) -> list[list[Fact]]:
        """For some lines of a concept: its parts that count most, found by lending each alone."""
        rows, codes = lines.row.to_numpy(), self.engine.query.codes[lines.row, concept]
        typical, measured = self._typical[self._starts[concept] :], np.flatnonzero(lines.loan >= 0)
        whole = typical[codes, None] - typical[cohort.values]  # what a loan's value does in general
        if len(measured):
            whole[measured] = self._size(self._lent[concept][self.rows.searchsorted(rows[measured])])
        # The whole loans' gains decide where no part does anything alone, or the model cannot be asked.
        gains = np.zeros((len(rows), len(cohort.parts), len(cohort.weights)))
        gains[:, : cohort.ruled] = RELATIVE * whole[:, None]
        for part in range(len(cohort.parts)) if cohort.parts[1:] else ():
            if part >= cohort.ruled:  # only for rows of which the others leave more than half
                measured = measured[(2 * gains.sum(axis=1) - whole)[measured] @ cohort.weights < 0]
            if len(measured):
                gains[measured, part] += np.nan_to_num(self._size(self._shifts(cohort, rows[measured], part)))
        return cohort.shortfalls(self.engine.query.inputs.take(rows), self.fit.constraints, gains)

    def wording(self, concept: int, code: int) -> str:
        """The user's words, which are for someone who has the concept, or a worse level than peers have."""
        declared, at = (
            self.fit.declared[concept],
            self._starts[concept] + np.arange(self.fit.vocabulary.sizes[concept]),
        )
        is_worse = self.peers and self._typical[at[code]] > self._typical[at] @ self.peers.shares[at]
        return (
            declared.reason
            if declared and declared.reason and (code if self._binary[concept] else is_worse)
            else ""
        )

    def unexplained(self, lines: pd.DataFrame) -> np.ndarray:
        """The share of each input's margin that is left when all its `lines` change, or at best the first."""
        engine, margin, rows = self.engine, self.engine.output.margin, np.unique(lines.row)
        row, place = np.tile(rows, 2), rows.searchsorted(lines.row)
        both = pd.concat([lines.assign(at=place), lines.assign(at=place + len(rows)).drop_duplicates("row")])
        do, valued, lent = engine.query.codes[row], both[both.loan < 0], both[both.loan >= 0]
        do[valued["at"], valued.concept] = valued.code
        if self.peers and engine.model and len(lent):
            edited = engine.edited(row, do)
            for concept, own in lent.groupby("concept"):
                loans = np.full(len(row), -1)
                loans[own["at"]] = own.loan
                edited = self.peers.cohorts[concept].lend(edited, self.fit.constraints, loans)[0]
            after = engine.model.ask(edited)
        else:
            after = engine.answer(row, do, on_model(engine)).after
        shares, left = np.ones(len(engine.query)), margin(after, self.against).reshape(2, -1).min(axis=0)
        shares[rows] = (left / margin(engine.before[rows], self.against).clip(1e-300)).clip(0, 1)
        return shares

    def _against(self, peers: Peers) -> pd.DataFrame:
        """By the peers' cells; or by their values, where a concept has no cells or no loan is possible."""
        output, before = self.engine.output, self.engine.before[self.rows]
        shifts = np.full((len(self.rows), len(self._starts), before.shape[1]), np.nan)
        loans, codes = np.full((2, *shifts.shape[:2]), -1)
        for k, own in self._lent.items():
            shifts[:, k] = np.einsum("rlk,l->rk", own, peers.cohorts[k].weights)
            beyond = self._size(own) - self._size(shifts[:, k, None])  # the least loan that does more
            loans[:, k] = np.lexsort([np.abs(beyond), beyond <= SINGLE_PRECISION])[:, 0]
        valued, missed = np.isnan(shifts[..., 0]), np.zeros(shifts.shape[:2], bool)
        shifts[valued], loans[valued] = 0, -1
        values, after = self._by_value(valued)
        place = self.rows.searchsorted(values.row), values.concept.to_numpy()
        weights = peers.shares[self._starts[place[1]] + values.code] * (values.helps | (values.effect < 0))
        moves = weights.to_numpy()[:, None] * (output.link(after) - output.link(before[place[0]]))
        np.add.at(shifts, place, moves)
        best = (
            values.assign(gain=self._size(moves))
            .sort_values("gain")
            .drop_duplicates(["row", "concept"], keep="last")
        )
        place = self.rows.searchsorted(best.row), best.concept.to_numpy()
        codes[place], missed[place] = best.code, best.missed
        start, end = (
            output.support(output.unlink(output.link(before)[:, None] + e), self.against) for e in (0, shifts)
        )
        is_clear = (start - end > SINGLE_PRECISION * np.abs(start)) & (valued | (start - end > self._noise))
        at = np.nonzero(is_clear & (self._size(shifts) > SINGLE_PRECISION))
        found = {
            "effect": start - end,
            "size": self._size(shifts),
            "code": codes,
            "loan": loans,
            "missed": missed,
        }
        return pd.DataFrame(
            {"row": self.rows[at[0]], "concept": at[1]} | {n: e[at] for n, e in found.items()}
        )

    @cached_property
    def _lent(self) -> dict[int, np.ndarray]:
        """The shifts of each concept that has a cohort. To lack a mostly bad trait is no fault."""
        found = {}
        for k, cohort in enumerate(self.peers.cohorts if self.peers and on_model(self.engine) else ()):
            if cohort is not None:
                found[k], start = self._shifts(cohort, self.rows), self._starts[k]
                if self._binary[k] and self._typical[start + 1] > self._typical[start]:
                    acquired = np.outer(self.engine.query.codes[self.rows, k] == 0, cohort.values == 1)
                    found[k][acquired & (self._size(found[k]) > 0)] = 0
        return found

    def _shifts(self, cohort: Cohort, rows: np.ndarray, part: int | None = None) -> np.ndarray:
        """Rows × loans × linked scores. An impossible loan gets the mean of the other changes, if any."""
        engine, count = self.engine, len(cohort.weights)
        assert engine.model is not None
        row, loans = rows.repeat(count), np.tile(np.arange(count), len(rows))
        after, changed = engine.before[row], np.zeros(len(row), bool)
        for start in range(0, len(row), engine.at_once):
            at = slice(start, start + engine.at_once)
            real = engine.query.inputs.take(row[at])
            edited, changed[at], possible = cohort.lend(real, self.fit.constraints, loans[at], part)
            after[at][changed[at]] = np.nan
            if len(asked := np.flatnonzero(changed[at] & possible)):
                after[start + asked] = engine.model.ask(edited.take(asked))
        shifts = engine.output.link(after) - engine.output.link(engine.before[row])
        shifts = shifts.reshape(len(rows), count, after.shape[1])
        weights = (changed.reshape(-1, count) * cohort.weights)[..., None] * ~np.isnan(shifts)
        with np.errstate(invalid="ignore"):
            mean = np.nansum(shifts * weights, axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
        return np.where(np.isnan(shifts), mean, shifts)

    def _by_value(self, wanted: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        """Each change of a `wanted` concept, with its scores. It `helps` if it may be put to a person.

        Where the row's own edit missed, or did no more than the model's noise, the change is taken to do what
        it does to rows in general.
        """
        fit, engine, typical, starts = self.fit, self.engine, self._typical, self._starts
        support, against = engine.output.support, self.against
        row, value, answers = direct_changes(engine, self.rows, wanted)
        concept, start = starts.searchsorted(value, "right") - 1, support(engine.before[row], against)
        own, code = engine.query.codes[row, concept], value - starts[concept]
        # A surrogate gives every concept some effect, so there the whole interval must help.
        ends = [answers.after] if on_model(engine) else [answers.lower, answers.upper]
        helps = np.all([start - support(e, against) > SINGLE_PRECISION * np.abs(start) for e in ends], axis=0)
        missed = answers.missed | answers.unclear
        guess = engine.before[row] + fit.typical[value] - fit.typical[starts[concept] + own]
        after = np.where(missed[:, None], guess.clip(*engine.output.bounds), answers.after)
        # That a change helps one row may be a quirk of the model. So the new value must be the better one in
        # general; or else this person has the trait, and it costs them more than it gives to others.
        effect, in_general = start - support(after, against), typical[starts[concept] + own] - typical[value]
        largest = (np.maximum.reduceat(typical, starts) - np.minimum.reduceat(typical, starts)).max()
        least = max(PROTECTIVE * largest, self._noise / np.sqrt(fit.domain.sample // 5))  # as `typical` is of
        helps = np.where(missed, in_general > least, helps)
        has = self._binary[concept] & (own == 1)
        helps &= np.where(has, effect > -in_general, in_general > PROTECTIVE * largest)
        if fit.doubtful is not None:
            literal = engine.concepts.literal[concept] & on_model(engine)
            helps &= literal | ~(fit.doubtful[concept, own] | fit.doubtful[concept, code])
        found = {"row": row, "concept": concept, "code": code, "effect": effect, "missed": missed}
        return pd.DataFrame(found | {"helps": helps}), after

    def _size(self, shifts: np.ndarray) -> np.ndarray:
        """How far shifts of the linked scores lead away from the decision."""
        return -self.engine.output.support(shifts, self.against)

    @cached_property
    def _typical(self) -> np.ndarray:
        return self.engine.output.support(self.fit.typical, self.against)

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum(self.fit.vocabulary.sizes) - self.fit.vocabulary.sizes

    @cached_property
    def _binary(self) -> np.ndarray:
        return np.array([each == [0, 1] for each in self.fit.vocabulary.values])

    @property
    def _noise(self) -> float:
        """What the difference of two answers may be by chance."""
        return BEYOND_NOISE * np.sqrt(2) * (self.engine.model.error if self.engine.model else 0)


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
