"""Answer questions: find the patterns that each leads to, edit the input to show them, and ask the model.

A question is an input, by its position `row` in the query, and an intervention `do`: a code for each concept
that is set, and -1 for the others. CONTRIBUTING.md has the glossary, and docs/methods.md the method.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from whybox.core.concepts import Concepts
from whybox.core.domain import Inputs
from whybox.engine.causal import CausalModel, Counterfactuals, Outcomes
from whybox.engine.memory import Measurements, Memory
from whybox.engine.model import BEYOND_NOISE
from whybox.engine.model import Model as Model
from whybox.engine.patterns import Patterns
from whybox.engine.query import Query
from whybox.engine.sampling import Tally, sampled
from whybox.maths.branches import branches_of, thin
from whybox.maths.hashing import distinct, mix, row_keys, uniform
from whybox.maths.magnitudes import NORMAL_QUANTILE
from whybox.maths.scores import unanswered
from whybox.outputs import Output, Scale
from whybox.results import BLACK_BOX, SURROGATE
from whybox.results.edits import EDIT, EditBatch

MOST_EDITS = 16  # for one question; more patterns than that are sampled
QUESTIONS_AT_ONCE = 8192
KEPT = 8  # batches of edits, which together are no larger than one that the model gets
UNANSWERED = -2  # in place of the codes that an edit shows, if the model gave it or its input no answer


@dataclass(frozen=True)
class Answers:
    """A line for each question. Its *own edit* sets what was asked, holds all else, and is version 0."""

    after: np.ndarray  # the mean over the patterns, and over the versions of each edit
    by_version: np.ndarray  # questions × versions × classes
    lower: np.ndarray
    upper: np.ndarray
    on_edit: np.ndarray  # the scores of the own edit; `after`, where the surrogate answered
    mean_of: np.ndarray  # how many different edits, or calls of a model that samples, `after` is the mean of
    followed: np.ndarray  # whether other concepts may change in turn
    codes: np.ndarray  # of the likeliest pattern
    on_likeliest: np.ndarray  # the scores of its edit
    achieved: np.ndarray  # whether that edit, read back, shows what was set
    missed: np.ndarray  # not achieved, and the edit is to blame rather than the reader: it is no evidence
    silent: np.ndarray  # missed because the model gave no answer
    unclear: np.ndarray  # whether the move to `after` is within the model's noise
    mediator: np.ndarray  # these two are as in `Outcomes`
    proportion_mediated: np.ndarray
    edits: list[EditBatch] = field(default_factory=list)  # the record: all that the black box was shown


class _Measured(NamedTuple):
    scores: np.ndarray  # versions × edits × classes
    shares: np.ndarray  # versions × edits: of the mean. A version that repeats an earlier one adds to that
    shown: np.ndarray  # edits × concepts: the codes that the first version shows; -1 where it was not read
    errors: np.ndarray  # edits × classes: the standard errors of the scores
    calls: np.ndarray  # for each version


@dataclass(frozen=True)
class Engine:
    """For the inputs of one query."""

    concepts: Concepts  # reads and edits inputs
    causal: CausalModel  # says which concepts follow which
    world: Counterfactuals  # the same, abducted from these inputs
    model: Model | None  # the black box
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

    def edited(self, row: np.ndarray, new: np.ndarray, version: int = 0) -> Inputs:
        """Each input `row[i]`, edited to have the codes `new[i]`.

        The latest few edits are kept, since those that the model was asked about are soon described.
        """
        old = self.query.codes[row]
        new = self._made(old, new)
        keys = mix(row_keys(new) + np.uint64(version)) + row.astype(np.uint64)
        for known, order, made in self._kept if len(row) else ():
            at = known.searchsorted(keys) % len(known)
            if (known[at] == keys).all():
                return made if np.array_equal(order[at], np.arange(len(made))) else made.take(order[at])
        made = self.concepts.edit_version(self.query.inputs.take(row), old, new, version)
        if 0 < len(row) <= self.at_once // KEPT:
            self._kept.append((*np.unique(keys, return_index=True), made))
        return made

    @cached_property
    def _kept(self) -> deque[tuple[np.ndarray, np.ndarray, Inputs]]:
        return deque(maxlen=KEPT)

    def possible(self, row: np.ndarray, do: np.ndarray) -> np.ndarray:
        """Whether each question has a meaning. One that has none is never asked, and counts as missed."""
        old = self.query.codes[row]
        return np.asarray(self.concepts.possible(old, _set(old, do)).all(axis=1))

    def _made(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        return np.where(self.concepts.visible & self.concepts.possible(old, new), new, old)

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
        unshown = np.flatnonzero(~answers.achieved & self.possible(row, do))
        if scale is None and len(unshown) and self.world.predicted is not None:
            # An edit that does not show its concept may understate it, so the surrogate gets a say.
            guess = self.answer(row[unshown], do[unshown], on_model=False)
            answers.lower[unshown] = np.minimum(answers.lower[unshown], guess.lower)
            answers.upper[unshown] = np.maximum(answers.upper[unshown], guess.upper)
        return answers

    def measure(self, row: np.ndarray, new: np.ndarray, read: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The model's scores on each input edited to `new`; and the codes that those marked `read` show.

        Only the first version is made. An edit that is `UNANSWERED` keeps its input's scores.
        """
        found = self._edit_and_ask(row, new, read, 1)
        return found.scores[0], found.shown

    def confirmed(self, row: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Whether fresh calls bear out that each edit changes the class, and by more than the noise."""
        found, before = self._edit_and_ask(row, new, np.zeros(len(row), bool), 1), self.before[row]
        turned = self.output.group(found.scores[0]) != self.output.group(before)
        return turned & ~_within(found.scores[0] - before, found.errors)

    def _answer(self, row: np.ndarray, do: np.ndarray, on_model: bool, scale: Scale | None) -> Answers:
        """One batch: follow the graph to patterns, score each, and take their weighted mean."""
        codes, before = self.query.codes[row], self.before[row]
        if not len(row):
            none = np.zeros(0, dtype=int)
            no, same = none > 0, (before, before[:, None], before, before, before)
            return Answers(*same, none, no, codes, before, no, no, no, no, none, 1.0 * none)
        # Equal questions share an outcome, and `shared` has the position of each question's.
        outcomes, shared = self.world.act(row, do, intervals=scale is None)
        patterns, branch = self._patterns(row, do, outcomes, shared, on_model)
        if on_model:
            found, on_edit, mean_of, achieved, edits = self._put_to_model(row, do, patterns, scale is None)
            scores, errors = (
                found.scores,
                np.sqrt(patterns.mean(patterns.weights[:, None] * found.errors[None] ** 2)[0]),
            )
            silent = np.logical_or.reduceat((found.shown == UNANSWERED).any(axis=1), patterns.starts)
        else:
            scores = self.world.predict(row[patterns.question], outcomes.shifts[branch])[None]
            on_edit, mean_of, achieved, edits = None, np.zeros(len(row), int), np.ones(len(row), bool), []
            errors, silent = np.zeros_like(before), ~achieved
        unclear = _within(patterns.mean(scores)[0] - before, errors) if errors.any() else row < 0
        if scale is not None:
            before, scores = scale(before), np.stack([*map(scale, scores)])
        # As a sum of changes, so that a what-if that changes nothing gives back `before` to the last bit.
        by_version = before + patterns.mean(scores - before[patterns.question])
        lower = upper = after = _mean(by_version)
        if scale is None:
            after, by_version = after.clip(*self.output.bounds), by_version.clip(*self.output.bounds)
            doubt = np.array([outcomes.low[shared], outcomes.high[shared]])
            lower, upper = self._interval(
                after, by_version, doubt * ~(on_model & self.is_literal(do))[:, None]
            )
            lower, upper = np.clip(
                [lower - NORMAL_QUANTILE * errors, upper + NORMAL_QUANTILE * errors], *self.output.bounds
            )
        likeliest = patterns.codes[patterns.likeliest]
        return Answers(
            after=after,
            by_version=by_version.swapaxes(0, 1),
            lower=lower,
            upper=upper,
            on_edit=after if on_edit is None else on_edit,
            mean_of=mean_of * ~silent,
            followed=np.logical_or.reduceat(~patterns.is_own, patterns.starts),
            codes=likeliest,
            on_likeliest=scores[0, patterns.likeliest],
            achieved=achieved & ~silent,
            missed=self._missed(row, do, likeliest, achieved) | silent,
            silent=silent,
            unclear=unclear,
            mediator=outcomes.mediator[shared],
            proportion_mediated=outcomes.proportion_mediated[shared],
            edits=edits,
        )

    def _patterns(
        self, row: np.ndarray, do: np.ndarray, outcomes: Outcomes, shared: np.ndarray, on_model: bool
    ) -> tuple[Patterns, np.ndarray]:
        """Each question's patterns, sampled if too many for the model; and their branches of `outcomes`."""
        question, branch = branches_of(outcomes.counts, shared)
        weights = outcomes.weights[branch]
        if on_model and outcomes.counts[shared].max() > MOST_EDITS:
            kept, factor = thin(
                question, weights, uniform(self.query.keys[row] + row_keys(do), 0), MOST_EDITS
            )
            question, branch, weights = question[kept], branch[kept], weights[kept] * factor
        old, changes = self.query.codes[row[question]], outcomes.changes[branch]
        new = np.where(changes >= 0, changes, old)
        return Patterns(question, new, weights, (new == _set(old, do[question])).all(axis=1)), branch

    def _put_to_model(
        self, row: np.ndarray, do: np.ndarray, patterns: Patterns, read_all: bool
    ) -> tuple[_Measured, np.ndarray, np.ndarray, np.ndarray, list[EditBatch]]:
        """The patterns' answers; each question's `on_edit`, `mean_of` and `achieved`; and the record.

        Unless `read_all`, only the likeliest edit of a question is read back, and stands for the others.
        """
        made = patterns.with_own_edits(_set(self.query.codes[row], do))
        row, asked, old = row[made.question], do[made.question], self.query.codes[row[made.question]]
        read = read_all | (np.bincount(patterns.likeliest, minlength=len(row)) > 0)
        scores, shares, shown, errors, calls = self._edit_and_ask(
            row, made.codes, read, self.concepts.versions
        )
        unshown = (shown != made.codes) & (made.codes != old)
        achieved = ~(unshown & (asked >= 0)).any(axis=1)[patterns.likeliest]
        # In the record, an edit fails too if it lacks a follower that is read exactly.
        whole = ~(unshown & ((asked >= 0) | self.concepts.exact & self.concepts.visible)).any(axis=1)
        whole, edits = np.where(read, whole, achieved[made.question]), []
        if self.measured_on(True) == BLACK_BOX:
            for version, share in enumerate(shares):
                make, weights = partial(self.edited, version=version), made.weights * share
                batch = EditBatch(make, EDIT, row, made.codes, asked, scores[version], weights, whole)
                moved = (made.codes != old) & (shown != UNANSWERED) & self.concepts.possible(old, made.codes)
                edits.append(batch.take((share > 0) & moved.any(axis=1)))
        on_edit = np.empty_like(scores[0, patterns.likeliest])
        on_edit[made.question[made.is_own]] = scores[0, made.is_own]
        mean_of = np.bincount(made.question, np.count_nonzero(made.weights * shares, axis=0) * calls).astype(
            int
        )
        at = np.s_[: len(patterns.question)]
        return (
            _Measured(scores[:, at], shares[:, at], shown[at], errors[at], calls[at]),
            on_edit,
            mean_of,
            achieved,
            edits,
        )

    def _edit_and_ask(self, row: np.ndarray, new: np.ndarray, read: np.ndarray, versions: int) -> _Measured:
        """Edit each input `row[i]` to the codes `new[i]`, ask the model, and read back those marked `read`.

        An input that needs no change keeps its own scores, and equal edits are made once.
        """
        assert self.model is not None and self.query.scores is not None
        visible, old, before = self.concepts.visible, self.query.codes[row], self.query.scores[row]
        versions = versions if self.model.samples == 1 else 1  # its calls go to the edit that is shown
        new, scores = self._made(old, new), np.stack([before] * versions)
        errors, calls = np.zeros_like(before), np.ones(len(row), int)
        shown, shares = np.full(old.shape, -1, dtype=np.int8), np.zeros((versions, len(row)))
        altered = np.flatnonzero((new != old).any(axis=1) & ~unanswered(before))
        first, copies = distinct(mix(row_keys(new[altered])) + row[altered].astype(np.uint64))
        unique, is_read, shares[0] = altered[first], np.bincount(copies, read[altered], len(first)) > 0, 1
        memory, left = self._memory, np.arange(len(unique))
        if memory:
            asked = np.column_stack([old[unique], new[unique], np.full(len(unique), versions)])
            keys = mix(row_keys(asked)) + self.query.identities[row[unique]]
            tables = Measurements(scores.swapaxes(0, 1), shares.T, shown)
            left = memory.recall(keys, is_read, unique, tables)
        for part in _batches(left, self.at_once):
            at, to_read = unique[part], np.flatnonzero(is_read[part])
            edited = [self.edited(row[at], new[at], version) for version in range(versions)]
            if self.model.samples == 1:
                scores[:, at], shares[:, at] = _asked_once(self.model, edited)
                errors[at] = np.sqrt(2) * self.model.noise
            elif len(fresh := np.flatnonzero(edited[0].unlike(self.query.inputs.take(row[at])))):
                own = at[fresh]
                scores[0, own], errors[own], calls[own] = self._sampled(
                    edited[0].take(fresh), row[own], new[own]
                )
            if len(to_read):
                some = edited[0] if len(to_read) == len(at) else edited[0].take(to_read)
                codes = np.where(self.concepts.relative, new[at[to_read]], self.concepts.read(some))
                shown[at[to_read]] = np.where(visible, codes, -1)
            if self.watch:
                self.watch(row[at], new[at], edited[0])
        if memory:
            memory.keep(keys[left], is_read[left], unique[left], tables)
        source = np.arange(len(row))
        source[altered] = unique[copies]
        silent = unanswered(scores).any(axis=0)
        scores[:, silent], shown[silent] = before[silent], UNANSWERED
        return _Measured(scores[:, source], shares[:, source], shown[source], errors[source], calls[source])

    @property
    def _memory(self) -> Memory | None:
        model = self.model
        if not (model and (memory := model.memory)) or model.noise or self.watch:
            return None
        is_own = memory.concepts is self.concepts and memory.call is model.call
        return memory if is_own and len(self.query.identities) else None

    def _sampled(self, edited: Inputs, row: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, ...]:
        """The mean answers of a model that samples, their standard errors, and the calls for each."""
        assert self.model is not None
        tally, old = Tally(self.model.call, edited), self.query.codes[row]
        kind = distinct(row_keys(np.hstack([old, new]) * np.tile(new != old, 2)))[1]
        scores, errors = sampled(tally, self.before[row], row, kind, self.model.samples, self.model.noise)
        return scores.clip(*self.output.bounds), errors, tally.calls

    def _interval(self, after: np.ndarray, by_version: np.ndarray, doubt: np.ndarray) -> list[np.ndarray]:
        """From the lowest version to the highest, and on by the fit's `doubt`: two offsets on the link."""
        ends = by_version.min(axis=0), by_version.max(axis=0)
        return [
            (self.output.widened(after, offset) + (end - after)).clip(*self.output.bounds)
            for offset, end in zip(doubt, ends, strict=True)
        ]

    def _missed(self, row: np.ndarray, do: np.ndarray, new: np.ndarray, achieved: np.ndarray) -> np.ndarray:
        """A concept that no input shows has nothing to miss, and a shift misses only if it moves nothing."""
        moved = (do >= 0) & (do != self.query.codes[row]) & self.concepts.visible
        missed = ~achieved & moved.any(axis=1)
        if len(at := np.flatnonzero(missed & ~(moved & ~self.concepts.shifted).any(axis=1))):
            missed[at] = ~self.edited(row[at], new[at]).unlike(self.query.inputs.take(row[at]))
        return missed

    def is_literal(self, do: np.ndarray) -> np.ndarray:
        """Questions in which nothing moves but literal concepts that are set."""
        literal = self.concepts.literal
        if not literal.any():
            return np.zeros(len(do), dtype=bool)
        return ~(self.causal.reached(do >= 0) & ~((do >= 0) & literal)).any(axis=1)


def _set(codes: np.ndarray, do: np.ndarray) -> np.ndarray:
    return np.where(do >= 0, do, codes)


def _within(moves: np.ndarray, errors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(moves, axis=1) < BEYOND_NOISE * np.linalg.norm(errors, axis=1)


def _asked_once(model: Model, versions: list[Inputs]) -> tuple[np.ndarray, np.ndarray]:
    """The scores and shares of `_Measured`. An edit that repeats an earlier version is not asked again."""
    scores = np.stack([model.ask(versions[0])] * len(versions))
    first = np.zeros(scores.shape[:2], int)
    for version, edited in enumerate(versions[1:], 1):
        first[version] = version
        for earlier in reversed(range(version)):
            first[version, ~edited.unlike(versions[earlier])] = earlier
        scores[version] = scores[first[version], np.arange(len(edited))]
        if len(fresh := np.flatnonzero(first[version] == version)):
            scores[version, fresh] = model.ask(edited.take(fresh))
    return scores, np.array([(first == version).mean(axis=0) for version in range(len(versions))])


def _mean(by_version: np.ndarray) -> np.ndarray:
    """Exact where all versions agree."""
    return by_version[0] + (by_version - by_version[0]).mean(axis=0)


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
