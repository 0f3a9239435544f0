"""Choose among removable concepts: remove each beside a control, add it, and rank by information flow.

Such concepts have places of their own, so none repeats another, and most are rare. Each is therefore tried on
inputs that have it and on inputs that lack it, and the two samples are weighed by how often it occurs.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from whybox.core.candidates import DiscoveryContext, Removable
from whybox.core.domain import Inputs
from whybox.discovery.selection import Chosen
from whybox.engine import controls
from whybox.engine.engine import Engine
from whybox.outputs import Output
from whybox.results import Ignored
from whybox.training import progress

FEWEST_ROWS = 3
FIRST_ROWS, MOST_ROWS = 12, 64  # with the concept, and as many without: for all candidates; for the promising
LEAST_MOVE = 0.04  # of the answer, in Hellinger distance
OFTEN = 0.1
OVER_CONTROL = 1.5
STANDARD_ERRORS = 2.5
LEAST_PULL = 0.1  # by which an addition raises its class's chance more than the other concepts' additions do
GOES_WITH = 0.15  # how much oftener a concept is in its class than in the others, to be listed as ignored
UNMOVED = 0.05  # the share of answers that an ignored concept may change, and of its class's lead
SUREST = 1e-4  # keeps the log-odds of a hard label finite
MOST_IGNORED = 8
LARGE_FLOW = 0.3  # as a share of the largest
MOSTLY_ASIDE = 0.7
OVERRULES = 0.75  # the share of other inputs that an addition takes to a class, if few of its own need it


@dataclass(eq=False)
class _Trial:
    """The model's answers on one candidate's edits. They grow as more inputs are tried."""

    engine: Engine
    concept: int
    holders: np.ndarray  # in the order in which they are tried
    lackers: np.ndarray
    removed: np.ndarray
    control: np.ndarray
    added: np.ndarray

    @classmethod
    def of(cls, engine: Engine, concept: int, order: np.ndarray) -> "_Trial":
        has = engine.query.codes[order, concept] > 0
        return cls(engine, concept, order[has], order[~has], *[engine.before[:0]] * 3)

    def extend(self, count: int) -> None:
        engine, codes = self.engine, self.engine.query.codes
        own, rows = np.arange(codes.shape[1]) == self.concept, self.holders[len(self.removed) : count]
        marked = np.tile(own, (len(rows), 1))
        self.removed = np.vstack([self.removed, controls.without(engine, rows, marked)])
        self.control = np.vstack([self.control, controls.control_answers(engine, rows, marked)])
        rows = self.lackers[len(self.added) : count]
        self.added = np.vstack([self.added, engine.measure(rows, codes[rows] | own, rows < 0)[0]])

    @property
    def output(self) -> Output:
        return self.engine.output

    @property
    def had(self) -> np.ndarray:
        return self.engine.before[self.holders[: len(self.removed)]]

    @property
    def lacked(self) -> np.ndarray:
        return self.engine.before[self.lackers[: len(self.added)]]

    @property
    def share(self) -> float:
        return len(self.holders) / len(self.engine.query)

    @property
    def area(self) -> float:
        return float(np.median(_removable(self.engine).extent(*self._examples)[:, self.concept]))

    @property
    def aside(self) -> float:
        return pd.Series(_removable(self.engine).aside(*self._examples)[:, self.concept]).mean()

    @property
    def _examples(self) -> tuple[Inputs, np.ndarray]:
        rows = self.holders[: 2 * FIRST_ROWS]
        return self.engine.query.inputs.take(rows), self.engine.query.codes[rows]

    @property
    def flow(self) -> float:
        weights = np.repeat(
            [self.share / len(self.had), (1 - self.share) / max(len(self.lacked), 1)],
            [len(self.had), len(self.lacked)],
        )
        off, on = np.vstack([self.removed, self.lacked]), np.vstack([self.had, self.added])
        means = np.stack([np.average(each, axis=0, weights=weights) for each in (off, on)])
        return self.output.flow(np.array([1 - self.share, self.share]), means[:, None])

    def changed(self, before: np.ndarray, after: np.ndarray) -> float:
        return float(np.sum(self.output.group(before) != self.output.group(after)) / max(len(before), 1))

    def beats_control(self, errors: float) -> bool:
        roots = (np.sqrt(self.output.chances(each)) for each in (self.had, self.removed, self.control))
        start = next(roots)
        own, control = (np.linalg.norm(each - start, axis=1) / np.sqrt(2) for each in roots)
        large = own.mean() >= max(LEAST_MOVE, OVER_CONTROL * control.mean() if errors else 0)
        return bool(large and _exceeds(own - control, 0, errors))

    def helps(self) -> bool:
        """Whether its removal often weakens the input's own class."""
        own = np.arange(len(self.had)), self.output.group(self.had)
        drops = (self.output.chances(self.had) - self.output.chances(self.removed))[own]
        return bool(np.mean(drops > LEAST_MOVE) >= OFTEN)

    def pulls(self, label: int) -> np.ndarray:
        """How far each addition raises the chance of that class."""
        return (self.output.chances(self.added) - self.output.chances(self.lacked))[:, label]

    def supports(self, label: int) -> bool:
        """Whether its removal takes away some of the lead that its inputs have in that class's log-odds."""
        answers = self.had, self.removed, self.engine.before[self.lackers]
        chances = (self.output.chances(each)[:, label].clip(SUREST, 1 - SUREST) for each in answers)
        had, removed, lacking = (logit(each).mean() for each in chances)
        return bool(had - removed > UNMOVED * (had - lacking))

    @property
    def moved(self) -> float:
        """The share of answers that its removals and additions change."""
        return self.changed(np.vstack([self.had, self.lacked]), np.vstack([self.removed, self.added]))

    def marks_class(self) -> bool:
        label, excess = self.goes_with()
        return excess >= max(GOES_WITH, self.by_chance(label)) and len(self.had) >= 2 * FEWEST_ROWS

    def only_disturbs(self) -> bool:
        """Whether it is no evidence for the class that it goes with, and does what any edit of its size does.

        A sticker hides what is under it, so its edits move even a model that makes nothing of it.
        """
        if _removable(self.engine).seamless or not self.marks_class() or not len(self.added):
            return False
        label, control = self.goes_with()[0], self.changed(self.had, self.control)
        speaks = self.supports(label) or self.pulls(label).mean() > LEAST_MOVE
        return not speaks and self.moved <= control + UNMOVED

    def is_ignored(self) -> bool:
        unmoved = self.marks_class() and self.moved <= UNMOVED
        if _removable(self.engine).seamless:
            return unmoved and not self.supports(self.goes_with()[0])
        return unmoved or self.only_disturbs()

    def converts(self, label: int) -> float:
        """The share of the inputs of other classes that its addition takes to that class."""
        others = self.output.group(self.lacked) != label
        return float(np.sum(self.output.group(self.added)[others] == label) / max(others.sum(), 1))

    def goes_with(self) -> tuple[int, float]:
        """The class in which the concept is commonest, and by how much more than in the others."""
        groups, has = self.output.group(self.engine.before), self.engine.query.codes[:, self.concept] > 0
        sizes, held = np.bincount(groups), np.bincount(groups, has)
        # One is added, so that a class of two or three inputs does not win by chance.
        excess = held / (sizes + 1) - (held.sum() - held) / (sizes.sum() - sizes + 1)
        return int(excess.argmax()), float(excess.max())

    def by_chance(self, label: int) -> float:
        """The most by which it may be commoner in that class than in the others, for no reason."""
        own = np.mean(self.output.group(self.engine.before) == label)
        spread = max(own * (1 - own) * len(self.engine.query), 1e-9)
        return float(STANDARD_ERRORS * np.sqrt(self.share * (1 - self.share) / spread))


def screen(engine: Engine, context: DiscoveryContext, budget: int) -> Chosen:
    codes, budget = engine.query.codes, context.afford(budget)
    order = np.random.default_rng(context.seed).permutation(len(codes))
    usable = [k for k in np.argsort(-codes.sum(axis=0), kind="stable") if codes[:, k].sum() >= FEWEST_ROWS]
    trials = [_Trial.of(engine, int(k), order) for k in usable[: budget // (3 * FEWEST_ROWS)]]
    limit, title = (
        context.box.queries + budget,
        "Removing each candidate" if context.settings.verbose else None,
    )
    first = int(np.clip(budget // (6 * max(len(trials), 1)), FEWEST_ROWS, FIRST_ROWS))
    _extend(trials, first, title)
    promising = [each for each in trials if _matters(each, trials, 0) or each.goes_with()[1] >= GOES_WITH]
    spare = (limit - context.box.queries) // (3 * max(len(promising), 1))
    _extend(promising, min(first + spare, MOST_ROWS), title and "Measuring the promising ones")
    used = [
        each for each in promising if _matters(each, trials, STANDARD_ERRORS) and not each.only_disturbs()
    ]
    if used:  # so the model is not one that any edit moves
        used += [each for each in trials if each not in used and _works_with_others(each)]
    flows, wanted = {each.concept: each.flow for each in trials}, context.settings.concepts
    rest = sorted((each for each in trials if each not in used), key=lambda each: -flows[each.concept])
    used.sort(key=lambda each: -flows[each.concept])
    kept = sorted((used + rest)[:wanted], key=lambda each: -flows[each.concept]) if wanted and used else used
    shares = np.array([[e.changed(e.had, after) for after in (e.removed, e.control)] for e in trials])
    return Chosen(
        [each.concept for each in kept],
        np.array([flows[each.concept] for each in kept]),
        _table(engine, kept),
        _ignored([each for each in rest if each not in kept]),
        *(shares.mean(axis=0).tolist() if trials else (None, None)),
    )


def _removable(engine: Engine) -> Removable:
    assert isinstance(engine.concepts, Removable)
    return engine.concepts


def _extend(trials: list[_Trial], count: int, title: str | None) -> None:
    with progress(title if trials else None, len(trials)) as advance:
        for trial in trials:
            trial.extend(count)
            advance()


def _matters(trial: _Trial, trials: list[_Trial], errors: float) -> bool:
    """By its removal; or by its addition, since other evidence may hide a shortcut in its own class."""
    if trial.beats_control(errors):
        return True
    label = trial.goes_with()[0]
    pulls = trial.pulls(label)
    if not len(pulls) or pulls.mean() < LEAST_PULL:
        return False
    others = [each.pulls(label).mean() for each in trials if each is not trial and len(each.added)]
    return _exceeds(pulls, max(float(np.median(others or [0])), 0) + LEAST_PULL, errors)


def _works_with_others(trial: _Trial) -> bool:
    """Whether it helps, though on average its control, which falls on other evidence, does as much.

    Such a concept decides some inputs together with others, and each of those reasons has its own control.
    """
    return trial.helps() and not trial.is_ignored()


def _exceeds(values: np.ndarray, bound: float, errors: float) -> bool:
    return bool(values.mean() - errors * values.std() / np.sqrt(max(len(values) - 1, 1)) > bound)


def _table(engine: Engine, kept: list[_Trial]) -> pd.DataFrame:
    concepts, lines = _removable(engine), []
    largest = max((each.flow for each in kept), default=0)
    for trial in kept:
        area, aside, label = trial.area, trial.aside, trial.goes_with()[0]
        changed, control = (trial.changed(trial.had, after) for after in (trial.removed, trial.control))
        # A rare shortcut has a small flow, and where it agrees with other evidence its removal does nothing.
        added = trial.converts(label)
        weighs = trial.flow >= LARGE_FLOW * largest or (concepts.seamless and added >= OFTEN)
        why = {
            "small": area < concepts.small,
            "apart from the main subject": aside > MOSTLY_ASIDE,
            "able to overrule all else": concepts.seamless and added >= OVERRULES > 2 * changed,
        }
        words = " and ".join(each for each, holds in why.items() if holds and weighs)
        lines.append((trial.flow, trial.share, label, changed, control, added, area, aside, words))
    columns = ["flow", "share", "goes_with", "changed", "control", "added", "area", "aside", "worth_a_look"]
    return pd.DataFrame(lines, columns=columns)


def _ignored(rest: list[_Trial]) -> list[Ignored]:
    # What is common in all classes, as "the" is, comes last.
    found = sorted(filter(_Trial.is_ignored, rest), key=lambda e: -e.goes_with()[1] / np.sqrt(e.share))
    return [_as_ignored(each) for each in found[:MOST_IGNORED]]


def _as_ignored(trial: _Trial) -> Ignored:
    concepts = _removable(trial.engine)
    return Ignored(
        description=concepts.descriptions[trial.concept],
        goes_with=trial.output.groups.tolist()[trial.goes_with()[0]],
        changed=trial.moved,
        region=np.zeros((0, 0), bool),
        tried="removing or adding",
        control=None if concepts.seamless else trial.changed(trial.had, trial.control),
        cutouts=concepts.cutouts(trial.concept),
    )
