"""Possible rows whose cells come from different real rows, and the model's answers to them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whybox.concepts.candidates import Study
from whybox.concepts.rules.constraints import FittedConstraints
from whybox.concepts.rules.domains import Domain
from whybox.modalities.table import Rows
from whybox.modalities.table.cells import Cells

TRIALS = 400  # edits of each block, to see whether the model responds to it
SHUFFLED = 12_000
MOST_BLOCKS = 24
DONORS = 4  # tried in turn, until one leaves the row possible
ROUNDING = 1e-10  # of the answers' variance: what a model's arithmetic changes from batch to batch


@dataclass(frozen=True)
class Probes:
    study: Study[Rows]
    cells: Cells  # of the study's rows
    constraints: FittedConstraints
    rng: np.random.Generator

    def used(self, blocks: list[list[str]]) -> list[list[str]]:
        """The blocks whose change alone moves the answer, strongest first."""
        count = self.study.afford(TRIALS * len(blocks), 0.3) // max(len(blocks), 1)
        linked = self.study.output.link(self.study.scores)
        moves = np.array([self._moves(block, count, linked) if count else 0.0 for block in blocks])
        order = np.argsort(-moves, kind="stable")[:MOST_BLOCKS]
        return [blocks[at] for at in order if moves[at] > ROUNDING * linked.var(axis=0).sum()]

    def shuffled(self, blocks: list[list[str]]) -> tuple[Cells, np.ndarray]:
        """Rows with each block from a donor of its own, so that none goes with another; and their answers."""
        hosts = np.arange(self.study.afford(SHUFFLED, 0.6)) % self.cells.size
        rows = self.cells.take(hosts)
        for block in blocks:
            rows = self._given(rows, block, self.rng.integers(self.cells.size, size=(DONORS, len(hosts))))[0]
        return rows, self._ask(hosts, rows, [name for block in blocks for name in block])

    def _moves(self, block: list[str], count: int, linked: np.ndarray) -> float:
        """The mean squared change. Half the donors are drawn by value, so that a rare one is tried too."""
        codes = pd.factorize(self.cells[block[0]], use_na_sentinel=False)[0]
        for name in block[1:]:
            codes = pd.factorize(codes * len(codes) + pd.factorize(self.cells[name])[0])[0]
        chances = (1 / len(codes) + 1 / np.bincount(codes)[codes] / (codes.max() + 1)) / 2
        hosts = self.rng.integers(len(codes), size=count)
        donors = self.rng.choice(len(codes), (DONORS, count), p=chances)
        rows, givers = self._given(self.cells.take(hosts), block, donors)
        squares = ((self._ask(hosts, rows, block) - linked[hosts]) ** 2).sum(axis=1)
        return float(np.mean(squares / (len(codes) * chances[givers])))

    def _given(self, rows: Cells, block: list[str], donors: np.ndarray) -> tuple[Cells, np.ndarray]:
        """The rows with the block of their first donor that keeps them possible, if any; and those donors."""
        reach = self.constraints.reach(block)
        values, givers = {name: rows[name].copy() for name in reach}, donors[0].copy()
        domains = {name: Domain.of(self.cells, name) for name in reach[len(block) :]}
        at = np.arange(rows.size)
        for offered in donors:
            old = rows.take(at)
            new = self.constraints.derive(old, old.put({n: self.cells[n][offered[at]] for n in block}), block)
            possible = self.constraints.kept(new, old, reach)
            for name, domain in domains.items():
                possible &= domain.has(new[name]) | np.isnan(new[name])
            for name in reach:
                values[name][at[possible]] = new[name][possible]
            givers[at[possible]], at = offered[at[possible]], at[~possible]
            if not len(at):
                break
        return rows.put(values), givers

    def _ask(self, hosts: np.ndarray, rows: Cells, moved: list[str]) -> np.ndarray:
        edited = self.study.inputs.take(hosts).rewritten(rows, self.constraints.reach(moved))
        return self.study.output.link(edited.put_to(self.study.box))
