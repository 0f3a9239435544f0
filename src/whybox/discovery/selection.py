"""Choose among candidate concepts by their information flow, and rank those that are kept."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd

from whybox.core.candidates import DiscoveryContext
from whybox.engine.engine import Engine
from whybox.engine.flows import answers_under, own_flows, representative
from whybox.results import Ignored

SET_ROWS = 48  # for the flow of a set. Every pattern is set on the same rows, so few give a steady gain
SET_PATTERNS = 16  # of the concepts chosen so far, under which a gain is measured
LEAST_GAIN = 0.005  # as a share of all the information that the inputs give of the answer
MOST_PAIRED = 8
RARE = 0.1  # a concept on fewer inputs than this share is kept if it decides half of them
FEWEST_ROWS = 5


@dataclass(frozen=True)
class Chosen:
    order: list[int]  # the candidates to keep, from the largest own flow down
    flows: np.ndarray
    removals: pd.DataFrame | None = None  # the rest is measured only of removable concepts
    ignored: list[Ignored] = field(default_factory=list)
    changed: float | None = None  # the share of all removals tried that changed the class
    control: float | None = None  # the same for their controls


def select(engine: Engine, context: DiscoveryContext, sample: int) -> Chosen:
    codes, wanted = engine.query.codes, context.settings.concepts
    weights, count = np.ones(len(codes)), codes.shape[1]
    affordable = context.afford(sample * count, 0.6) // max(count, 1)
    rows = representative(context.scores, codes, weights, affordable if affordable >= FEWEST_ROWS else 0)
    flows = own_flows(engine, rows, codes, weights)
    ranked = np.argsort(-flows, kind="stable").tolist()
    kept = ranked if wanted and count <= wanted else _Selection(engine, context).greedy(ranked, flows)
    order = [k for k in ranked if k in kept]
    return Chosen(order, flows[order])


@dataclass(frozen=True)
class _Selection:
    engine: Engine
    context: DiscoveryContext
    reached: dict[tuple[int, ...], float] = field(default_factory=dict)  # the flow of each set chosen so far

    def greedy(self, ranked: list[int], flows: np.ndarray) -> list[int]:
        """Add the concept that gains most, or else a pair, until none gains enough."""
        codes, scores, wanted = self.engine.query.codes, self.context.scores, self.context.settings.concepts
        rows = representative(scores, codes, np.ones(len(codes)), SET_ROWS)
        whole = self.engine.output.flow(np.full(len(scores), 1 / len(scores)), scores[:, None])
        least, chosen = max(LEAST_GAIN * whole, 1e-9), list[int]()
        left, gains = [k for k in ranked if np.ptp(codes[:, k])], dict(enumerate(np.nan_to_num(flows)))
        try:
            while left and len(chosen) != wanted:
                best, gain = self._best_single(rows, chosen, left, gains, least)
                if gain < least and len(chosen) + 1 != wanted:
                    best, gain = self._best_pair(rows, chosen, left)
                if gain < least * max(len(best), 1):
                    break
                chosen, left = chosen + best, [k for k in left if k not in best]
            for k in left:
                chosen += [k] if self._rare_and_decisive(k, chosen) else []
        except _OutOfQueries:
            chosen += [k for k in left if k not in chosen and not flows[k] < least]
        return (chosen + [k for k in ranked if k not in chosen])[: wanted or len(chosen)]

    def _best_single(
        self, rows: np.ndarray, chosen: list[int], left: list[int], gains: dict[int, float], least: float
    ) -> tuple[list[int], float]:
        """Measure candidates in the order of their last `gains`, until one beats the next one's."""
        best, queue = (left[:1], -np.inf), sorted(left, key=lambda k: -gains[k])
        for k in queue:
            if best[1] >= max(gains[k], least):
                break
            gains[k] = self._gain(rows, chosen, [k])
            best = ([k], gains[k]) if gains[k] > best[1] else best
        return best

    def _best_pair(self, rows: np.ndarray, chosen: list[int], left: list[int]) -> tuple[list[int], float]:
        """Two concepts that matter only together each move single inputs, though not their mean."""
        moves = {k: np.abs(np.diff(self._under(rows, [k], np.array([[0], [1]])), axis=0)).sum() for k in left}
        moving = sorted((k for k in left if moves[k] > 0), key=lambda k: -moves[k])[:MOST_PAIRED]
        found = [(list(two), self._gain(rows, chosen, list(two))) for two in combinations(moving, 2)]
        return max(found, key=lambda each: each[1], default=([], 0.0))

    def _rare_and_decisive(self, concept: int, chosen: list[int]) -> bool:
        codes, decide = self.engine.query.codes, self.engine.output.group
        usual = int(codes[:, concept].mean() > 0.5)
        holds = codes[:, concept] != usual
        repeats = any(np.sum((codes[:, k] == v) != holds) < 0.1 * holds.sum() for k in chosen for v in (0, 1))
        if repeats or not FEWEST_ROWS <= holds.sum() < RARE * len(holds):
            return False
        rows = np.flatnonzero(holds)[:SET_ROWS]
        after = self._under(rows, [concept], np.array([[usual]]))[0]
        return bool(np.mean(decide(after) != decide(self.context.scores[rows])) >= 0.5)

    def _gain(self, rows: np.ndarray, chosen: list[int], added: list[int]) -> float:
        """What `added` adds to the flow of `chosen`, and at least its mean flow under each pattern of those.

        The first alone misses a cause that goes against a chosen one, and the second one that goes with it.
        """
        codes, flow = self.engine.query.codes, self.engine.output.flow
        patterns, members = np.unique(codes[:, chosen], axis=0, return_inverse=True)
        drawn, weights = _drawn(np.bincount(members.ravel()))
        if tuple(chosen) not in self.reached:
            self.reached[tuple(chosen)] = flow(weights, self._under(rows, chosen, patterns[drawn]))
        inside = (codes[members.ravel() == each][:, chosen + added] for each in drawn)
        longer, counts = zip(*(np.unique(each, axis=0, return_counts=True) for each in inside), strict=True)
        answers, shares = self._under(rows, chosen + added, np.vstack(longer)), [n / n.sum() for n in counts]
        whole = flow(np.concatenate([w * own for w, own in zip(weights, shares, strict=True)]), answers)
        within = map(flow, shares, np.split(answers, np.cumsum([len(each) for each in shares])[:-1]))
        return max(whole - self.reached[tuple(chosen)], float(weights @ list(within)))

    def _under(self, rows: np.ndarray, concepts: list[int], patterns: np.ndarray) -> np.ndarray:
        if self.context.afford(len(rows) * len(patterns)) < len(rows) * len(patterns):
            raise _OutOfQueries
        return answers_under(self.engine, rows, concepts, patterns)


def _drawn(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Patterns and their weights: all, or some at even steps among those with inputs enough to vary."""
    if len(counts) <= SET_PATTERNS:
        return np.arange(len(counts)), counts / counts.sum()
    reached = np.cumsum(counts * (counts >= min(FEWEST_ROWS, counts.max())))
    steps = (np.arange(SET_PATTERNS) + 0.5) / SET_PATTERNS * reached[-1]
    patterns, times = np.unique(np.searchsorted(reached, steps), return_counts=True)
    return patterns, times / SET_PATTERNS


class _OutOfQueries(Exception):
    """`max_queries` is spent, so the candidates that are left are judged by their own flow."""
