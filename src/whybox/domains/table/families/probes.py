"""Possible rows whose cells come from different real rows, and the model's answers to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whybox.core.candidates import DiscoveryContext
from whybox.domains.table import Rows
from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.constraints.fitted import ATTEMPTS
from whybox.domains.table.rules.conditions import MOST_SEARCHED
from whybox.maths.magnitudes import FEWEST_NAMED, RELATIVE, TRIALS

SHUFFLED = 12_000


@dataclass(frozen=True)
class Probes:
    context: DiscoveryContext[Rows]
    cells: Cells  # of the context's rows
    constraints: FittedConstraints
    rng: np.random.Generator

    def used(self, blocks: list[list[str]]) -> list[list[str]]:
        """The blocks whose change alone moves the answer, strongest first."""
        count = self.context.afford(TRIALS * len(blocks), 0.3) // max(len(blocks), 1)
        moves = np.array([self._moves(block, count) if count else 0.0 for block in blocks])
        order = np.argsort(-moves, kind="stable")[:MOST_SEARCHED]
        return [blocks[at] for at in order if moves[at] > self._noise]

    def columns(self, blocks: list[list[str]]) -> list[str]:
        """Those of these blocks, and those derived from them alone, that a rule may name."""
        used = {name: block for block in blocks for name in block}
        sources = {name: self.constraints.sources([name]) for name in self.constraints.reach(used)}
        names = [name for name, own in sources.items() if set(own) <= set(used)]
        copies = {name: sources[name][0] for name in names if name not in used and len(sources[name]) == 1}
        spare = [self._spare(used[fine], fine, coarse) for coarse, fine in copies.items()]
        return [name for name in names if name not in spare]

    def shuffled(self, blocks: list[list[str]]) -> tuple[Cells, np.ndarray]:
        """Rows with each block from a donor of its own, so that none goes with another; and their answers."""
        hosts = np.arange(self.context.afford(SHUFFLED, 0.6)) % self.cells.size
        rows = self.cells.take(hosts)
        for block in blocks:
            rows = self._given(rows, block, self.rng.integers(self.cells.size, size=(ATTEMPTS, len(hosts))))[
                0
            ]
        return rows, self._ask(hosts, rows, [name for block in blocks for name in block])

    def _moves(self, block: list[str], count: int) -> float:
        """The mean squared change. Half the donors are drawn by value, so that a rare one is tried too."""
        codes = self.cells.codes(block)
        chances = (1 / len(codes) + 1 / np.bincount(codes)[codes] / (codes.max() + 1)) / 2
        hosts = self.rng.integers(len(codes), size=count)
        donors = self.rng.choice(len(codes), (ATTEMPTS, count), p=chances)
        rows, givers = self._given(self.cells.take(hosts), block, donors)
        return float(np.mean(self._squares(hosts, rows, block) / (len(codes) * chances[givers])))

    def _spare(self, block: list[str], fine: str, coarse: str) -> str | None:
        """Of a number and its rounded copy, the first if the answer moves only with the copy; or the copy."""
        order = np.lexsort([self.rng.random(self.cells.size), self.cells[coarse]])
        hosts, donors = self.cells.take(order[:-1]), self.cells.take(order[1:])
        pairs = np.flatnonzero(hosts.differs(donors, [fine]) & ~hosts.differs(donors, [coarse]))
        pairs = self.rng.permutation(pairs)[: self.context.afford(TRIALS, 0.1)]
        if len(pairs) < FEWEST_NAMED:
            return None
        rows = self._given(hosts.take(pairs), block, order[1:][None, pairs])[0]
        return coarse if self._squares(order[pairs], rows, block).mean() > self._noise else fine

    @cached_property
    def _linked(self) -> np.ndarray:
        return self.context.output.link(self.context.scores)

    @property
    def _noise(self) -> float:
        """The squared change that a model's arithmetic may make from batch to batch."""
        return RELATIVE**2 * float(self._linked.var(axis=0).sum())

    def _given(self, rows: Cells, block: list[str], donors: np.ndarray) -> tuple[Cells, np.ndarray]:
        """The rows with the block of their first donor that keeps them possible, if any; and those donors."""
        reach, givers, at = self.constraints.reach(block), donors[0].copy(), np.arange(rows.size)
        for offered in donors:
            old = rows.take(at)
            new, valid = self.constraints.assign(old, {name: self.cells[name][offered[at]] for name in block})
            valid &= self.constraints.in_range(new, old, reach, empty=True)
            rows = rows.put({name: new[name][valid] for name in reach}, at[valid])
            givers[at[valid]], at = offered[at[valid]], at[~valid]
        return rows, givers

    def _squares(self, hosts: np.ndarray, rows: Cells, moved: list[str]) -> np.ndarray:
        return ((self._ask(hosts, rows, moved) - self._linked[hosts]) ** 2).sum(axis=1)

    def _ask(self, hosts: np.ndarray, rows: Cells, moved: list[str]) -> np.ndarray:
        edited = self.context.inputs.take(hosts).rewritten(rows, self.constraints.reach(moved))
        return self.context.output.link(edited.put_to(self.context.box))
