"""Impossible pairs: two columns' bins that real rows all but never combine, though chance often would."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from whybox.core.features import MOST_CATEGORIES
from whybox.domains.table.association import QUANTILES, RARE
from whybox.domains.table.cells import CELLS_AT_ONCE, Cells, scattered
from whybox.domains.table.constraints.ties import Tie
from whybox.maths.magnitudes import FEWEST_NAMED, SAMPLE
from whybox.tags import stored

FALSE_LINKS = 1e-3  # at most, the chance that an independent column seems to have impossible pairs
MOST_COUNTED = 2**34  # rows times pairs of bins: a third of a second
MOST_BINS = 4096  # of the first columns, since the counts take memory with their square


@stored("bins")
@dataclass(frozen=True)
class Bins:
    """Of a column, or of tied ones: the quantiles of a number, or else the common values."""

    typical: Tie  # the cells that stand for each bin
    axis: str | None
    edges: np.ndarray  # along the axis, the highest number of each bin. Empty cells come after these

    @classmethod
    def of(cls, cells: Cells, block: list[str], special: Mapping[str, list[float]]) -> Self:
        """Few rows get fewer quantiles, so that chance would still fill each pair of them."""
        count = int(np.clip(np.sqrt(cells.size / FEWEST_NAMED / 1.5), 2, QUANTILES))
        axis = next((n for n in block if cells.is_amount(n, 2 * QUANTILES * (len(block) > 1))), None)
        if axis is None:
            _, first, sizes = np.unique(cells.codes(block), return_index=True, return_counts=True)
            rows = first[
                np.argsort(-sizes, kind="stable")[: min(MOST_CATEGORIES, sum(sizes >= FEWEST_NAMED))]
            ]
            return cls(Tie.of(cells.take(rows), block), None, np.zeros(0))
        order = np.argsort(cells[axis])
        ranked = cells[axis][order]
        edges = np.unique(known := ranked[~np.isnan(ranked)])
        if len(edges) > 2 * QUANTILES:
            is_code = np.isin(edges, special.get(axis, []))
            quantiles = np.quantile(known, np.arange(1, count + 1) / count, method="lower")
            edges = np.union1d(quantiles, edges[is_code | np.roll(is_code, -1)])
        edges[-1] = np.inf
        sizes = np.bincount(edges.searchsorted(ranked))
        return cls(Tie.of(cells.take(order[sizes.cumsum() - 1 - sizes // 2]), block), axis, edges)

    @cached_property
    def size(self) -> int:
        """With a last bin for all else, such as rare categories, which no follower is put in."""
        return len(self.typical.combinations) + 1

    def __call__(self, cells: Cells) -> np.ndarray:
        if self.axis is None:
            return self.typical.positions(cells) % self.size
        return self.edges.searchsorted(cells[self.axis])


@stored("impossible-pairs")
@dataclass(frozen=True)
class Pairs:
    """It keeps counts, and no row. A *code* is a position among the bins of all blocks, in turn."""

    blocks: list[Bins] = field(default_factory=list)  # those that are *linked*: they have impossible pairs
    impossible: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), bool))  # codes × codes
    # The logarithm of how much oftener than by chance two codes occur together; of one, that of its share.
    lifts: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    @classmethod
    def of(cls, cells: Cells, blocks: list[list[str]], special: Mapping[str, list[float]]) -> Self:
        cells = cells.take(
            scattered(cells.size, max(MOST_COUNTED // (QUANTILES * len(blocks) + 1) ** 2, SAMPLE))
        )
        found = [
            bins for block in blocks[: MOST_BINS // 2] if (bins := Bins.of(cells, block, special)).size > 2
        ]
        every = cls(found[: np.cumsum([each.size for each in found]).searchsorted(MOST_BINS)])
        if len(every.blocks) < 2:
            return cls()
        sizes, seen = np.diff(every.starts), every._counts(cells)
        counts, starts = seen.diagonal().copy(), every.starts[:-1]
        expected = np.outer(counts, counts / cells.size)
        rare, telling = seen < RARE * expected, expected >= FEWEST_NAMED
        surprise = np.add.reduceat(expected * (rare & telling), starts, axis=1)
        # What a bin rules out of a block, it also rules out of that block's rarer bins that it never meets.
        impossible = rare & (surprise > 0).repeat(sizes, axis=1)
        # Chance empties a pair with a probability under exp(−expected). Among many, one proves little.
        risk = np.add.reduceat((np.exp(-expected.clip(max=50)) * telling).sum(axis=1), starts) / FALSE_LINKS
        linked = np.add.reduceat(surprise, starts) >= FEWEST_NAMED + np.log(
            np.maximum.outer(risk, risk).clip(1)
        )
        linked &= linked.T & ~np.eye(len(sizes), dtype=bool)
        between = linked.repeat(sizes, axis=0).repeat(sizes, axis=1)
        lifts = np.log((seen * cells.size / counts.clip(1) + 1) / (counts[:, None] + 1)) * between
        np.fill_diagonal(lifts, np.log(counts.clip(1) / cells.size))
        kept = np.ix_(*[between.any(axis=0)] * 2)
        own = [bins for bins, links in zip(every.blocks, linked, strict=True) if links.any()]
        return cls(own, ((impossible | impossible.T) & between)[kept], lifts[kept].astype(np.float32))

    @cached_property
    def starts(self) -> np.ndarray:
        """Each block's first code, and the number of all."""
        return np.cumsum([0, *(each.size for each in self.blocks)])

    @cached_property
    def links(self) -> list[list[int]]:
        """For each block, those that it is linked with."""
        rows = (self.impossible[self.span(at)].any(axis=0) for at in range(len(self.blocks)))
        return [np.flatnonzero(np.logical_or.reduceat(each, self.starts[:-1])).tolist() for each in rows]

    @cached_property
    def places(self) -> dict[str, int]:
        """Each column's block."""
        return {name: at for at, each in enumerate(self.blocks) for name in each.typical.columns}

    def span(self, block: int) -> slice:
        return slice(self.starts[block], self.starts[block + 1])

    def holding(self, columns: Iterable[str]) -> list[int]:
        """The blocks of these columns."""
        return sorted({self.places[name] for name in columns if name in self.places})

    def around(self, blocks: Sequence[int]) -> list[int]:
        """These blocks, and those that they are linked with."""
        return sorted(set(blocks).union(*(self.links[at] for at in blocks)))

    def codes(self, cells: Cells, blocks: Iterable[int], others: np.ndarray | None = None) -> np.ndarray:
        """Rows × all blocks. Only these are read: the rest are as in `others`, or mean nothing."""
        found = np.empty((cells.size, len(self.blocks)), np.int32, order="F")
        found[:] = self.starts[1:] - 1 if others is None else others
        for at in blocks:
            found[:, at] = self.starts[at] + self.blocks[at](cells)
        return found

    def partners(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """For the codes of edited rows, a block with which each newly makes an impossible pair; or -1."""
        found, moved = np.full(after.shape, -1, np.int32), np.nonzero((before != after).T)
        size = CELLS_AT_ONCE // (8 * self._links.shape[1])
        for start in range(0, len(moved[0]), size):
            at, rows = (each[start : start + size] for each in moved)
            links = self._links[at]
            cell, link = np.nonzero(self.impossible[after[rows, at, None], after[rows[:, None], links]])
            row, at, link = rows[cell], at[cell], links[cell, link]
            fresh = ~self.impossible[before[row, at], before[row, link]]
            found[row[fresh], link[fresh]], found[row[fresh], at[fresh]] = at[fresh], link[fresh]
        return found

    @cached_property
    def _links(self) -> np.ndarray:
        """`links` as a table. A row is filled up with its own block, with which it makes no pair."""
        most = max(map(len, self.links), default=1)
        filled = [own + [at] * (most - len(own)) for at, own in enumerate(self.links)]
        return np.array(filled, int).reshape(-1, most)

    def brought_about(self, old: Cells, new: Cells, moved: Iterable[str]) -> np.ndarray:
        """`partners`, of rows that differ only in the columns `moved`."""
        before = self.codes(old, self.around(own := self.holding(moved)))
        return self.partners(before, self.codes(new, own, before))

    def summed(self, table: np.ndarray, block: int, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Rows × the block's bins: `table` summed over each row's codes of the linked blocks, so weighed."""
        links = np.array(self.links[block])
        links = links[np.atleast_2d(weights)[:, links].any(axis=0)]
        own = table[:, self.span(block)][codes[:, links]]
        return np.einsum("rlb,rl->rb", own, np.broadcast_to(weights, codes.shape)[:, links] * 1.0)

    def _counts(self, cells: Cells) -> np.ndarray:
        codes, seen = self.codes(cells, range(len(self.blocks))), np.zeros((self.starts[-1],) * 2, np.float32)
        for part in np.split(codes, range(SAMPLE, len(codes), SAMPLE)):
            hot = np.zeros((len(part), len(seen)), np.float32)
            np.put_along_axis(hot, part, 1, axis=1)
            seen += hot.T @ hot
        return seen
