"""The search for each row's plan: the fewest blocks, then one that holds when overshot, then the smallest.

A beam adds one block at a time, on a coarse grid. The best few plans are then pruned, and drawn back toward
the row's own values. Nothing is drawn from a seed, and no row affects another.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import numpy as np

from whybox.domains.table.advice.actions import ActionSet
from whybox.domains.table.advice.plans import Plans, Steps, joined

WIDTHS = (4, 3)  # plans that are extended after one block and after two; after more, one
FINALISTS = 4
DRAWS = 256  # for a row whose score no single step raises enough
OVERSHOOT = 1.5
OUTSIDE = 2.0  # a change to a column in which no concept lives counts so many times
PLANS_AT_ONCE = 2**22  # times their blocks


@dataclass(frozen=True)
class PlanSearch:
    actions: ActionSet

    def run(self, rows: np.ndarray) -> tuple[Plans, np.ndarray]:
        """A plan for each of these rows that has one, and whether it holds when overshot."""
        if not len(rows) or not self.actions.blocks:
            return self._idle(rows[:0]), np.zeros(0, dtype=bool)
        size = max(PLANS_AT_ONCE // (max(len(self._fine.block), DRAWS) * len(self.actions.blocks)), 1)
        parts = [self._chosen(rows[start : start + size]) for start in range(0, len(rows), size)]
        return joined([plans for plans, _ in parts]), np.concatenate([steady for _, steady in parts])

    def _chosen(self, rows: np.ndarray) -> tuple[Plans, np.ndarray]:
        plans, permitted = self._grown(rows)
        left = ~np.isin(rows, plans.owner)
        plans = self._shrunk(self._pruned(joined([plans, self._drawn(rows[left], permitted[left])])))
        steady = self._steady(plans)
        best = plans.best([plans.counts, ~steady, self._sizes(plans).sum(axis=1)], 1)
        return plans.take(best), steady[best]

    def _grown(self, rows: np.ndarray) -> tuple[Plans, np.ndarray]:
        """The beam's finalists; and rows × coarse steps, whether a step is permitted by itself."""
        idle, engine = self._idle(rows), self.actions.engine
        _, support, winners = self._extended(idle, self._coarse)
        found, permitted = [winners], np.isfinite(support).reshape(len(rows), -1)
        # Before a second block is asked for, every option of each single one is tried.
        beam, steps = idle.take(np.flatnonzero(~np.isin(rows, winners.owner))), self._fine
        reached = np.full(len(engine.query), -np.inf)
        reached[rows] = engine.output.support(engine.before[rows], self.actions.goal).astype(np.float32)
        for width in chain(WIDTHS, repeat(1)):
            if not len(beam.owner):
                break
            plans, support, winners = self._extended(beam, steps)
            found.append(winners)
            at = np.flatnonzero((support > reached[plans.owner]) & ~np.isin(plans.owner, winners.owner))
            at = at[plans.take(at).best([-support[at], self._sizes(plans.take(at)).sum(axis=1)], width)]
            beam, steps, reached[rows] = plans.take(at), self._coarse, np.inf
            np.minimum.at(reached, beam.owner, support[at])
        return joined(found), permitted

    def _extended(self, beam: Plans, steps: Steps) -> tuple[Plans, np.ndarray, Plans]:
        """Each plan with each further step; their support; and the finalists among those that hold."""
        parent, step = np.nonzero(beam.options[:, steps.block] < 0)
        block = steps.block[step]
        plans = beam.setting(parent, block, steps.option[step])
        support, holds = self.actions(*plans)
        won = np.flatnonzero(holds)
        winners = plans.take(won)
        # Steps are in order, so the next one outward shows whether a plan rests on a narrow ledge.
        outward = np.nan_to_num(np.sign(self._shifts(winners)[np.arange(len(won)), block[won]]))
        beyond = (won + outward.astype(int)).clip(0, len(step) - 1)
        same = (parent[beyond] == parent[won]) & (block[beyond] == block[won])
        ledge = same & np.isfinite(support[beyond]) & ~holds[beyond]
        return (
            plans,
            support,
            winners.take(winners.best([ledge, self._sizes(winners).sum(axis=1)], FINALISTS)),
        )

    def _drawn(self, rows: np.ndarray, permitted: np.ndarray) -> Plans:
        """Finalists among fixed draws of many steps, which find blocks that act only together."""
        block, option = self._coarse
        counts, rng = np.bincount(block), np.random.default_rng(0)
        # Half of the draws lie at a column's ends.
        steps = np.rint((2 * rng.random((DRAWS, len(counts))) - 0.5).clip(0, 1) * (counts - 1)).astype(int)
        steps += np.cumsum(counts) - counts
        used = rng.random(steps.shape) < np.linspace(0.3, 1, DRAWS)[:, None]
        options = np.where(used & permitted[:, steps], option[steps], -1).astype(np.int16)
        plans = Plans(np.repeat(rows, DRAWS), options.reshape(-1, len(counts)))
        plans = plans.take(self.actions(*plans)[1])
        return plans.take(plans.best([plans.counts], FINALISTS))

    def _pruned(self, plans: Plans) -> Plans:
        """Without the blocks that a plan can do without. No step sufficed alone, so a pair stays."""
        active = np.flatnonzero(plans.counts > 2)
        while len(active):
            which, block = np.nonzero(plans.options[active] >= 0)
            shorter = plans.setting(active[which], block, -1)
            support, holds = self.actions(*shorter)
            order = np.lexsort([-support, which])
            order = order[holds[order]]
            best = order[np.unique(which[order], return_index=True)[1]]
            active = active[which[best]]
            plans.options[active] = shorter.options[best]
            active = active[plans.counts[active] > 2]
        return plans

    def _shrunk(self, plans: Plans) -> Plans:
        """Each ordered block in turn, the largest first, at the nearest option that holds when overshot."""
        sizes = np.where(np.isfinite(self._shifts(plans)), self._sizes(plans), 0)
        for block in np.argsort(-sizes, axis=1, kind="stable").T:
            at = np.flatnonzero(sizes[np.arange(len(block)), block] > 0)
            if not len(at):
                break
            plans.options[at, block[at]] = self._nearest(plans.take(at), block[at])
        return plans

    def _nearest(self, plans: Plans, block: np.ndarray) -> np.ndarray:
        each = np.arange(len(block))
        shift, current = self._shifts(plans)[each, block, None], plans.options[each, block]
        # Plans × options: how far each option lies, as a multiple of the plan's change.
        far = (self._places[block] - self._own[plans.owner, block, None]) / shift
        which, option = np.nonzero((far > 0) & (far <= OVERSHOOT))
        support, holds = self.actions(*plans.setting(which, block[which], option))
        works, failing = np.zeros(far.shape, dtype=bool), np.full(far.shape, np.inf)
        works[which, option] = holds
        failing[which, option] = np.where(holds | np.isinf(support), np.inf, far[which, option])
        above = np.minimum.accumulate(failing[:, ::-1], axis=1)[:, ::-1]
        next_failure = np.where(shift > 0, above, np.minimum.accumulate(failing, axis=1))
        cost = np.where(works & (far <= 1), far + (next_failure <= OVERSHOOT * far), np.inf)
        return np.where(np.isfinite(cost).any(axis=1), cost.argmin(axis=1), current)

    def _steady(self, plans: Plans) -> np.ndarray:
        """Does a plan hold when all its changes go further, as far as that is permitted?"""
        shifts, further = self._shifts(plans), []
        which, block = np.nonzero(np.isfinite(shifts))
        far = (self._places[block] - self._own[plans.owner[which], block, None]) / shifts[which, block, None]
        for factor in np.linspace(1, OVERSHOOT, 4)[1:]:
            options = plans.options.copy()
            options[which, block] = np.nan_to_num(np.abs(far - factor), nan=np.inf).argmin(axis=1)
            further.append(Plans(plans.owner, options))
        support, holds = self.actions(*joined(further))
        return np.asarray((holds | np.isinf(support)).reshape(len(further), -1).all(axis=0))

    def _idle(self, rows: np.ndarray) -> Plans:
        return Plans(rows, np.full((len(rows), len(self.actions.blocks)), -1, dtype=np.int16))

    def _shifts(self, plans: Plans) -> np.ndarray:
        """Plans × blocks, in standard deviations; NaN where a block stays, or the change has no direction."""
        return self._places[np.arange(plans.options.shape[1]), plans.options] - self._own[plans.owner]

    def _sizes(self, plans: Plans) -> np.ndarray:
        """Another category, or a value for an empty cell, counts as one standard deviation."""
        return np.nan_to_num(np.abs(self._shifts(plans)), nan=1) * (plans.options >= 0) * self._weights

    @cached_property
    def _coarse(self) -> Steps:
        return Steps.of([each.coarse for each in self.actions.blocks])

    @cached_property
    def _fine(self) -> Steps:
        return Steps.of([np.arange(len(each.options)) for each in self.actions.blocks])

    @cached_property
    def _places(self) -> np.ndarray:
        """Blocks × options. The last column, which -1 selects, is NaN."""
        places = np.full((len(self.actions.blocks), max(o.size for o in self.actions.options) + 1), np.nan)
        for line, block, options in zip(places, self.actions.blocks, self.actions.options, strict=True):
            line[: options.size] = block.places(options)
        return places

    @cached_property
    def _own(self) -> np.ndarray:
        own = np.column_stack([each.places(self.actions.cells) for each in self.actions.blocks])
        return np.where(np.isfinite(own), own, np.nan)

    @cached_property
    def _weights(self) -> np.ndarray:
        housed = set().union(*self.actions.homes)
        return np.array([OUTSIDE if housed.isdisjoint(each.columns) else 1 for each in self.actions.blocks])
