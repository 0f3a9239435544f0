"""The search for one concept's edit: typical values of similar rows, then every value that could work."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import TYPE_CHECKING

import numpy as np

from whybox.domains.table.cells import Cells
from whybox.domains.table.editing.following import Held, Values
from whybox.domains.table.editing.neighbours import centrality
from whybox.domains.table.editing.solving import solve
from whybox.domains.table.rules.groups import Response
from whybox.domains.table.rules.language import Expression, Term
from whybox.domains.table.rules.levels import Levels

if TYPE_CHECKING:
    from whybox.domains.table.editing.searcher import Searcher

FEWEST_ESCAPES = 3  # candidates without an impossible pair; fewer would be odd ones, such as a rare category


@dataclass
class EditSearch:
    """Keeps each row's best edit among the candidates that it is offered. No row affects another.

    An edit must give the concept its `value` and keep the constraints. Its faults are, worst first: to push
    a column by an ordering, to lose a concept that was just set, to lose a held one, to take a derived column
    out of its range, and to move a block or make one follow.
    """

    plan: "Searcher"
    rows: Cells
    codes: np.ndarray  # of their bins
    value: np.ndarray  # that each row is to have
    held: list[Held]
    similar: np.ndarray  # rows × neighbours, among the donors

    def __post_init__(self) -> None:
        plan, self.faults = self.plan, np.full(self.rows.size, np.inf)
        self.following, self.reader, self.donors = plan.following, plan.reader, plan.neighbours.donors
        self.constraints, self.blocks, self.terms = plan.constraints, plan.blocks, plan.terms
        self.best = {name: self.rows[name].copy() for name in self.following.trailing}
        # The counts of faults are one number's digits.
        self.base = len(self.held) + len(self.best) + 2 + 2 * self.codes.shape[1]

    def run(self) -> dict[str, np.ndarray]:
        """The columns that may have changed. A row for which no edit is possible stays as it is."""
        # A yes-or-no rule moves the fewest blocks. Other concepts take all of theirs from one donor.
        count, is_rule = len(self.blocks), isinstance(self.reader, Expression)
        fewest = is_rule and not isinstance(self.reader, Levels)
        for size in sorted({1, 2 if 2 < count < 5 else 1, count}) if fewest else [count]:
            for blocks in combinations(self.blocks, size):
                names = [name for block in blocks for name in block]
                if is_rule and size == 1 and names[0] in self.constraints.ranges:
                    self._borrow_terms(names[0])
                at = np.flatnonzero(self.faults > size)
                similar = self.similar[at]
                self._offer(at, {name: self.donors[name][similar] for name in names})
        if (self.faults < self.base).all():
            return self.best
        if is_rule:
            self._sweep(np.flatnonzero(self.faults >= self.base), {})
        for turn, anchor in enumerate(self._anchors() if count > 1 or not is_rule else []):
            # A group keeps one real row's values, even if that loses another concept.
            bar = np.inf if turn or isinstance(self.reader, Response) else self.base**2
            at = np.flatnonzero(self.faults >= bar)
            if not len(at):
                break
            self._sweep(at, {name: values[at] for name, values in anchor.items()})
        return self.best

    def _borrow_terms(self, name: str) -> None:
        """For a ratio or a sum, offer the value of this column that makes it the neighbours' median."""
        for term in (each for each in self._affected(self.terms, [name]) if not each.is_column(name)):
            seen = term(self.donors)[self.similar]
            median = seen[np.arange(len(seen)), centrality(seen, ~np.isnan(seen), term.cuts).argmin(axis=1)]
            solved = solve(self.constraints, self.rows, name, term, median)
            at = np.flatnonzero((self.faults > 1) & ~np.isnan(solved))
            self._offer(at, {name: self.constraints.ranges[name].snap(solved[at, None])})

    def _anchors(self) -> Iterator[Values]:
        """Where a sweep may start: at the nearest donors, and then at the corners of the columns' ranges."""
        for donors in self.similar.T[:2]:
            yield {name: self.donors[name][donors] for block in self.blocks for name in block}
        spans = {name: span for name, *_ in self.blocks if (span := self.constraints.ranges.get(name))}
        for corner in product(*((each.low, each.high) for each in list(spans.values())[:3])):
            yield {name: np.full(self.rows.size, end) for name, end in zip(spans, corner, strict=False)}

    def _sweep(self, at: np.ndarray, anchor: Values) -> None:
        """Offer every distinct outcome of moving one block, with the others at `anchor`."""
        for block in self.plan.swept if len(at) else ():
            name, options = block.columns[0], Cells.of(block.options, self.rows)
            swept = {each: np.tile(options[each], (len(at), 1)) for each in block.columns}
            if name in self.constraints.ranges:
                typical = np.median(self.donors[name][self.similar[at]], axis=1, keepdims=True)
                coarse = options[name][block.coarse]
                start = self.constraints.derive(self.rows.take(at), self.rows.take(at).put(anchor), anchor)
                swept[name] = np.hstack([coarse[np.abs(coarse - typical).argsort()], self._gaps(start, name)])
            held = {n: np.repeat(each[:, None], swept[name].shape[1], axis=1) for n, each in anchor.items()}
            self._offer(at, held | swept, in_order=True)

    def _gaps(self, rows: Cells, name: str) -> np.ndarray:
        """Rows × candidates: the middle and the ends of every range in which no comparison turns."""
        readers = [e.reader for e in self.held] + [e.expression for e in self.constraints.requirements]
        terms = self._affected(self.terms + [term for e in readers for term in e.terms(rows)], [name])
        span = self.constraints.ranges[name]
        cuts = [solve(self.constraints, rows, name, term, cut) for term in terms for cut in set(term.cuts)]
        points = np.column_stack([*cuts, np.full(rows.size, span.low), np.full(rows.size, span.high)])
        points = np.sort(np.nan_to_num(points, nan=span.low).clip(span.low, span.high), axis=1)
        middles = (points[:, 1:] + points[:, :-1]) / 2
        return span.snap(np.hstack([middles, points, points - span.step, points + span.step]))

    def _offer(self, at: np.ndarray, values: Values, in_order: bool = False) -> None:
        """Keep each row's candidate with the fewest faults, if it beats the best so far.

        `values` are rows × candidates. Among equals the most typical wins, or with `in_order` the first.
        """
        shape = next(iter(values.values())).shape
        if 0 in shape:
            return
        owners = np.repeat(at, shape[1])
        old = self.rows.take(owners)
        assigned = self.following.trailed(old, old.put({n: e.ravel() for n, e in values.items()}))
        new = self.constraints.ordered(old, assigned, self.best)
        faults = self._faults(old, assigned, new, owners).reshape(shape)
        faults += 2 * self._clashes(at, new, list(values), np.isfinite(faults))
        among, costs = faults == faults.min(axis=1, keepdims=True), np.zeros(shape)
        for term in () if in_order else self._affected(self.terms, list(values)):
            costs += centrality(term(new).reshape(shape), among, term.cuts)
        # Of two ways with the same faults, the one that more similar rows take is better.
        fewest = faults.min(axis=1) + (1 if in_order else 1 - among.mean(axis=1))
        better = np.flatnonzero(fewest < self.faults[at])
        chosen = new.take(better * shape[1] + np.where(among, costs, np.inf).argmin(axis=1)[better])
        self.faults[at[better]] = fewest[better]
        for name, best in self.best.items():
            best[at[better]] = chosen[name]

    def _faults(self, old: Cells, assigned: Cells, new: Cells, owners: np.ndarray) -> np.ndarray:
        counts = np.zeros((5, new.size))
        for reader, wanted, just_set in self.held:
            lost = reader.read(new) != wanted[owners]
            counts[1:3] += lost & just_set[owners], lost
        counts[0] = new is not assigned and new.differs(assigned, self.best)
        counts[3] = ~self.constraints.in_range(new, old, self.plan.reach)
        counts[4] = sum(new.differs(old, block) for block in self.blocks)
        valid = (self.reader.read(new) == self.value[owners]) & self.constraints.kept(new, old, self.best)
        return np.where(valid, float(self.base) ** np.arange(4, -1, -1) @ counts, np.inf)

    def _clashes(self, at: np.ndarray, new: Cells, names: list[str], valid: np.ndarray) -> np.ndarray:
        """Rows × candidates: with how many cells that stay the columns `names` make an impossible pair."""
        pairs, found = self.constraints.pairs, np.zeros(valid.shape)
        blocks, stays = self.plan.exposed(names)
        for block in blocks:
            counts = pairs.summed(pairs.impossible, block, self.codes[at], stays)
            found += np.take_along_axis(counts, pairs.blocks[block](new).reshape(valid.shape), axis=1)
        if not found.any():
            return found
        fewest = np.sort(np.where(valid, found, found.max(axis=1, keepdims=True)), axis=1)[:, :FEWEST_ESCAPES]
        return np.maximum(found, fewest[:, -1:]).clip(max=len(pairs.blocks))

    def _affected(self, terms: list[Term], names: list[str]) -> list[Term]:
        reach = set(self.constraints.reach(names))
        return [term for term in terms if not reach.isdisjoint(term.columns)]
