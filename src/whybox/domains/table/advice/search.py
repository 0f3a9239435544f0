"""Search for each row's plan: the fewest blocks, then one that holds when overshot, then the cheapest.

A beam adds one block at a time, on a coarse grid. Each change of the best few plans is then dropped, or drawn
back toward the row's own value. Nothing depends on a seed, and no row affects another.
"""

import numpy as np

from whybox.domains.table.advice.actions import ActionSet
from whybox.domains.table.advice.plans import Plans, joined
from whybox.domains.table.cells import CELLS_AT_ONCE
from whybox.domains.table.rules.search import BEAM
from whybox.maths.magnitudes import RELATIVE, TRIALS

OVERSHOOT = 1.5
UNORDERED = 50.0  # percentiles, for another category or an empty cell's value: as far as no lies from yes
THIN = 10.0  # the least that a standard deviation counts, or a leap into a thin tail would cost nothing


class PlanSearch:
    """Finds plans that `actions` permits, and that get its goal from the model."""

    def __init__(self, actions: ActionSet) -> None:
        self.actions, blocks, count = actions, actions.blocks, len(actions.rows)
        # Blocks × options. The last column, which -1 selects, is no option.
        self.places = np.full((len(blocks), max(each.size for each in actions.options) + 1), np.nan)
        self.fine, self.coarse = np.zeros((2, *self.places.shape), dtype=bool)
        for at, (block, options) in enumerate(zip(blocks, actions.options, strict=True)):
            self.places[at, : options.size] = block.places(options)
            self.fine[at, : options.size] = self.coarse[at, block.coarse] = True
        self.own = np.column_stack([each.places(actions.cells) for each in blocks])
        # The same in percentiles. An old run has none, and counts a standard deviation as another category.
        self.ranks, self.own_ranks = UNORDERED * self.places, UNORDERED * self.own
        for at, block in enumerate(blocks):
            if block.percentiles is not None and block.axis is not None:
                self.ranks[at, self.fine[at]] = block.percentiles
                self.own_ranks[:, at] = np.interp(
                    self.own[:, at], self.places[at, self.fine[at]], block.percentiles
                )
        entries = actions.constraints.dictionary
        self.weights = np.array(
            [max(entries[n].cost for n in actions.free.intersection(e.columns)) for e in blocks]
        )
        self.barred = np.zeros((count, len(blocks)), dtype=bool)  # the blocks that each row may not move
        self.most = np.full(count, len(blocks))  # steps in each row's plan

    def run(self, rows: np.ndarray) -> tuple[Plans, np.ndarray]:
        """A plan for each of these rows that has one, and whether it holds when overshot."""
        size = max(2 * CELLS_AT_ONCE // (max(self.fine.sum(), TRIALS) * len(self.fine)), 1)
        plans = joined([self._found(each) for each in np.split(rows, range(size, len(rows), size))])
        plans = self._shrunk(plans, OVERSHOOT)
        steady = self._steady(plans := plans.take(plans.counts <= self.most[plans.owner]))
        at = np.flatnonzero(~np.isin(plans.owner, plans.owner[steady]))  # firm ground may lie past a ledge
        plans.options[at] = self._shrunk(plans.take(at), np.inf).options
        steady[at] = self._steady(plans.take(at))
        best = plans.best([plans.counts, ~steady, self.sizes(plans).sum(axis=1)], 1)
        return plans.take(best), steady[best]

    def _found(self, rows: np.ndarray) -> Plans:
        """Each row's finalists. Before a second block is added, every option of each single one is tried."""
        engine, found = self.actions.engine, []
        beam = Plans(rows, np.full((len(rows), len(self.fine)), -1, dtype=np.int16))
        reached = engine.output.support(engine.before[rows], self.actions.goal).astype(np.float32)
        permitted = np.zeros((len(rows), *self.fine.shape), dtype=bool)  # as a step by itself
        for turn in range(len(self.fine) + 1):
            steps = self.fine if turn == 1 else self.coarse
            parent, block, option = np.nonzero(
                ((beam.options < 0) & ~self.barred[beam.owner])[:, :, None] & steps
            )
            support, holds = self.actions(*(plans := beam.setting(parent, block, option)))
            found.append(self._smallest(plans.take(holds)))
            if not turn:
                permitted[parent, block, option] = np.isfinite(support)
                left = ~np.isin(rows, found[0].owner)
                beam, reached = beam.take(left), reached[left]
                continue
            at = np.flatnonzero((support > reached[parent]) & ~np.isin(plans.owner, found[-1].owner))
            at = at[turn < self.most[plans.owner[at]]]
            at = at[plans.take(at).best([-support[at]], max(BEAM + 1 - turn, 1))]
            beam, reached = plans.take(at), support[at]
            if not len(at):
                break
        left = ~np.isin(rows, joined(found).owner)
        return joined([*found, self._drawn(rows[left], permitted[left])])

    def _drawn(self, rows: np.ndarray, permitted: np.ndarray) -> Plans:
        """Finalists among fixed draws of many steps, which find blocks that act only together."""
        rng, blocks = np.random.default_rng(0), self.actions.blocks
        along = (2 * rng.random((len(blocks), TRIALS)) - 0.5).clip(0, 1)  # half lie at a column's ends
        drawn = np.array([np.quantile(e.coarse, along[k], method="nearest") for k, e in enumerate(blocks)]).T
        used = rng.random(drawn.shape) < np.linspace(0.3, 1, TRIALS)[:, None]
        options = np.where(used & permitted[:, range(len(blocks)), drawn], drawn, -1)
        plans = Plans(np.repeat(rows, TRIALS), options.reshape(-1, len(blocks)).astype(np.int16))
        return self._smallest(plans.take(self.actions(*plans)[1]))

    def _smallest(self, plans: Plans) -> Plans:
        return plans.take(plans.best([plans.counts, self.sizes(plans).sum(axis=1)], BEAM))

    def _shrunk(self, plans: Plans, reach: float) -> Plans:
        """Drop the changes that plans can do without, the smallest first. Then draw back the rest."""
        for block in np.argsort(self.sizes(plans), axis=1, kind="stable").T[-plans.counts.max(initial=1) :]:
            at = np.flatnonzero((plans.options[range(len(block)), block] >= 0) & (plans.counts > 2))
            at = at[self.actions(*plans.setting(at, block[at], -1))[1]]
            plans.options[at, block[at]] = -1
        sizes = np.where(np.isfinite(self._shifts(plans)), self.sizes(plans), 0)
        for block in np.argsort(-sizes, axis=1, kind="stable").T[: plans.counts.max(initial=0)]:
            at = np.flatnonzero(sizes[range(len(block)), block] > 0)
            plans.options[at, block[at]] = self._nearest(plans.take(at), block[at], reach)
        return plans

    def _nearest(self, plans: Plans, block: np.ndarray, reach: float) -> np.ndarray:
        """The nearest option that holds when overshot, or else that holds, within `reach` of the change."""
        far = self._multiples(plans, np.arange(len(block)), block)
        which, option = np.nonzero((far > 0) & (far <= reach))
        support, holds = self.actions(*plans.setting(which, block[which], option))
        works, failing = np.zeros(far.shape, dtype=bool), np.full(far.shape, np.inf)
        works[which, option] = holds
        failing[which, option] = np.where(holds | np.isinf(support), np.inf, far[which, option])
        # Options are in order, so the failures beyond one lie all above it or all below.
        above = np.minimum.accumulate(failing[:, ::-1], axis=1)[:, ::-1]
        beyond = np.where(far[:, 1:2] > far[:, :1], above, np.minimum.accumulate(failing, axis=1))
        best = np.lexsort([far, beyond <= OVERSHOOT * far, ~works | (far > reach / OVERSHOOT)])[:, 0]
        return np.where(works.any(axis=1), best, plans.options[range(len(block)), block])

    def _steady(self, plans: Plans) -> np.ndarray:
        """Whether each plan holds when all its changes go further, as far as that is permitted."""
        factors = np.linspace(1, OVERSHOOT, 4)[1:]
        further = plans.take(np.arange(len(plans.owner)).repeat(len(factors)))
        which, block = np.nonzero(np.isfinite(self._shifts(further)))
        gaps = np.abs(self._multiples(further, which, block) - factors[which % len(factors), None])
        further.options[which, block] = np.nan_to_num(gaps, nan=np.inf).argmin(axis=1)
        support, holds = self.actions(*further)
        return (holds | np.isinf(support)).reshape(-1, len(factors)).all(axis=1)

    def _multiples(self, plans: Plans, which: np.ndarray, block: np.ndarray) -> np.ndarray:
        """For some plans and a block of each: how far each option lies, as a multiple of the change."""
        distances = self.places[block] - self.own[plans.owner[which], block, None]
        return distances / self._shifts(plans)[which, block, None]

    def _shifts(self, plans: Plans) -> np.ndarray:
        """Plans × blocks, in standard deviations; NaN where a block stays, or the change has no direction."""
        return self.places[range(len(self.places)), plans.options] - self.own[plans.owner]

    def sizes(self, plans: Plans) -> np.ndarray:
        """Plans × blocks: each step's cost. Of two values with no row between, the nearer is cheaper."""
        moves = np.abs(self.ranks[range(len(self.ranks)), plans.options] - self.own_ranks[plans.owner])
        spreads = np.abs(self._shifts(plans))
        moves = np.maximum(moves, THIN * spreads) + RELATIVE * spreads
        return np.nan_to_num(moves, nan=UNORDERED) * (plans.options >= 0) * self.weights
