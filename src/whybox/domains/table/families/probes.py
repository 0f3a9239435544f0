"""Give real rows some cells of other real rows, and see how the model's answer moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from whybox.core.candidates import DiscoveryContext
from whybox.domains.table import Rows
from whybox.domains.table.cells import CELLS_AT_ONCE, Cells
from whybox.domains.table.constraints import FittedConstraints
from whybox.maths.magnitudes import MOST_FITTED, RELATIVE, TRIALS

FEWEST_PROBES = 100  # of a column: one that matters in a twentieth of the rows is all but sure to show
DONORS_A_HOST = 25  # enough to tell the host's own part in the answers
MOST_OUTPUTS = 8  # of many classes, the main directions stand for all

Swap = tuple[np.ndarray, dict[str, np.ndarray]]
"""The positions of some hosts; and for each column, those of the donors whose cells they get."""


class Probed(NamedTuple):
    """A block of columns, swapped alone in the first hosts."""

    block: list[str]
    donors: np.ndarray
    moves: np.ndarray  # hosts × outputs; NaN where the row is not possible
    weights: np.ndarray  # which undo the preference for rare values
    strength: float  # half the mean squared move beyond noise: the variance that the block has a part in
    by_value: float  # the same among hosts and donors without a gap
    read: list[str]  # the columns through which it acts, among its own and those derived from it


class Response(NamedTuple):
    """The model's partial dependence on some columns, at real rows' values of them."""

    donors: Cells
    weights: np.ndarray  # they sum to 1
    values: np.ndarray  # donors × principal directions, centred. The first rises with the last class


@dataclass(frozen=True)
class Probes:
    context: DiscoveryContext[Rows]
    cells: Cells  # of the context's rows
    constraints: FittedConstraints
    rng: np.random.Generator

    def singly(self, blocks: list[list[str]]) -> list[Probed]:
        """The blocks whose change alone moves the answer, strongest first."""
        wanted = np.clip(MOST_FITTED // 2 // (len(blocks) + 1), FEWEST_PROBES, TRIALS) * (len(blocks) + 1)
        hosts = self.hosts(self.context.afford(wanted, 0.3) // (len(blocks) + 1))
        chances = [self._chances([block]) for block in blocks]
        donors = [self.rng.choice(len(each), len(hosts), p=each) for each in chances]
        swaps = [(hosts, dict.fromkeys(*each)) for each in zip(blocks, donors, strict=True)]
        still, *moves = self.moves([(hosts, {}), *swaps])
        noise, found = strength(still, np.ones(len(hosts))), []
        for block, chance, at, own in zip(blocks, chances, donors, moves, strict=True):
            # A noisy model may hide a small effect from so few probes, and so no block is ruled out.
            size = max(strength(own, 1 / chance[at]) - noise, noise / np.sqrt(len(hosts) + 1))
            if size > (rounding := RELATIVE**2 * self._linked.var(axis=0).sum()):
                read = self._read(block, hosts, at, (own**2).sum(axis=1) > rounding)
                filled = (complete := self.cells.complete(block))[at] & complete[hosts]
                by_value = strength(own[filled], 1 / chance[at[filled]])
                found.append(Probed(block, at, own, 1 / chance[at], size, by_value, read))
        return sorted(found, key=lambda each: -each.strength)

    def responses(self, families: Sequence[list[list[str]]], counts: Sequence[int]) -> list[Response]:
        """Each family of blocks is put whole into a few hosts, from up to so many donors."""
        share, swaps, draws = self.context.afford(sum(counts), 0.5) / max(sum(counts), 1), [], []
        for blocks, count in zip(families, (int(share * each) for each in counts), strict=True):
            chances = (count * self._chances(blocks)).clip(max=1)
            donors = np.resize(np.flatnonzero(self._lots < chances), count)
            hosts = self.hosts(count)[np.arange(count) // DONORS_A_HOST]
            swaps.append((hosts, {name: donors for block in blocks for name in block}))
            draws.append((hosts, donors, chances))
        return [self._response(moves, *each) for moves, each in zip(self.moves(swaps), draws, strict=True)]

    def hosts(self, count: int) -> np.ndarray:
        """The context's rows come in random order."""
        return np.arange(count) % self.cells.size

    def moves(self, swaps: Sequence[Swap]) -> list[np.ndarray]:
        """For each swap, hosts × outputs: the change in the answer; NaN where the row would be impossible."""
        sizes = np.cumsum([len(hosts) for hosts, _ in swaps], dtype=int)
        batches = sizes // max(CELLS_AT_ONCE // len(self.cells.labels), TRIALS)
        asked = (self._ask([*compress(swaps, batches == e)]) for e in np.unique(batches))
        return [moves for batch in asked for moves in batch]

    def _ask(self, swaps: list[Swap]) -> list[np.ndarray]:
        hosts, ends = np.concatenate([e for e, _ in swaps]), np.cumsum([len(e) for e, _ in swaps])
        old, values = self.cells.take(hosts), dict[str, np.ndarray]()
        for (own, given), end in zip(swaps, ends, strict=True):
            for name, donors in given.items():
                values[name] = values[name] if name in values else old[name].copy()
                values[name][end - len(own) : end] = self.cells[name][donors]
        (new, valid), reach = self.constraints.assign(old, values), self.constraints.reach(values)
        at = np.flatnonzero(valid & self.constraints.in_range(new, old, reach, empty=True))
        moves = np.full((len(hosts), self._linked.shape[1]), np.nan)
        if len(at):
            edited = self.context.inputs.take(hosts[at]).rewritten(new.take(at), reach)
            moves[at] = self.context.output.link(edited.put_to(self.context.box)) - self._linked[hosts[at]]
        return np.split(moves, ends[:-1])

    def _read(self, block: list[str], hosts: np.ndarray, donors: np.ndarray, moved: np.ndarray) -> list[str]:
        """Of the columns that changed whenever the answer `moved`, the coarsest; or else the whole block."""
        old = self.cells.take(hosts)
        new = self.constraints.assign(old, {name: self.cells[name][donors] for name in block})[0]
        changed = {name: new.differs(old, [name]) for name in self.constraints.reach(block)}
        enough = {name: each.sum() for name, each in changed.items() if moved.any() and each[moved].all()}
        return [name for name, count in enough.items() if count == min(enough.values())] or block

    def _response(
        self, moves: np.ndarray, hosts: np.ndarray, donors: np.ndarray, chances: np.ndarray
    ) -> Response:
        """Take off each host's mean, and then average over the hosts of each donor."""
        valid = ~np.isnan(moves[:, 0])
        moves, hosts, donors = moves[valid], hosts[valid], donors[valid]
        weights = 1 / chances[donors]
        sums = pd.DataFrame(moves * weights[:, None]).groupby(hosts).transform("sum").to_numpy()
        means = pd.DataFrame(moves - sums / np.bincount(hosts, weights)[hosts, None]).groupby(donors).mean()
        rows, values = means.index.to_numpy(int), means.to_numpy()
        weights = 1 / chances[rows] / np.sum(1 / chances[rows])
        values = values - weights @ values
        sizes, axes = np.linalg.eigh(values.T * weights @ values)
        axes = (axes * np.where(axes[-1] < 0, -1, 1))[:, sizes >= RELATIVE * sizes[-1]][:, ::-1]
        return Response(self.cells.take(rows), weights, values @ axes[:, :MOST_OUTPUTS])

    def _chances(self, blocks: list[list[str]]) -> np.ndarray:
        """Of each row, to be a donor. Half go by value, so that a rare one is tried too."""
        # A column of measurements has only rare values, and so prefers none.
        counts = [np.bincount(codes)[codes] * (codes.max() + 1) for codes in map(self.cells.codes, blocks)]
        return (1 / self.cells.size + np.mean(np.reciprocal(counts, dtype=float), axis=0)) / 2

    @cached_property
    def _lots(self) -> np.ndarray:
        """All families draw by the same, so that their responses can be compared."""
        return self.rng.random(self.cells.size)

    @cached_property
    def _linked(self) -> np.ndarray:
        return self.context.output.link(self.context.scores)


def strength(moves: np.ndarray, weights: np.ndarray) -> float:
    """Half the mean squared length of the moves that are known."""
    known = ~np.isnan(moves[:, 0])
    return float(weights[known] @ (moves[known] ** 2).sum(axis=1) / (2 * weights[known].sum() or 1))
