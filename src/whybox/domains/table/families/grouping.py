"""Which columns make a family: those that go together in the data, and those that act only together."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import squareform

from whybox.core.features import moderate
from whybox.domains.table.association import QUANTILES, RELATED, associations, clusters
from whybox.domains.table.cells import Cells
from whybox.domains.table.families.probes import FEWEST_PROBES, Probed, Probes, strength

MOST_READ = 6  # blocks that a person can keep in mind, and act on together
SLIGHT = 0.01  # of the strength of a family's strongest block: a weaker one only follows
MOST_PAIRED = 12  # blocks, of which each pair is tried
TOGETHER = 0.3  # of the stronger block's strength, that must lie in a pair's interaction
LEADING = 0.75  # of a group's strength, that one block of a ratio must have
SPREAD = 1 / 2  # of a group's strength: with more beyond that many blocks, it is split

Group = list[Probed]
"""Blocks that the model reads, strongest first."""


def grouped(probed: list[Probed], cells: Cells) -> list[Group]:
    """By the data alone, each small enough to act on, the strongest first."""
    if not probed:
        return []
    # Blocks that matter by being empty in the same rows are one, however few those rows are.
    gaps = np.array([~cells.complete(e.block) & (e.by_value < e.strength / 2) for e in probed], np.float32)
    shared = gaps @ gaps.T / np.maximum.outer(*[gaps.sum(axis=1).clip(1)] * 2)
    whole = ([probed[at] for at in e] for e in clusters(np.maximum(_links(probed, cells), shared)))
    parts = (part for group in whole for part in _parts(group, cells))
    found = [[each for each in part if each.strength >= SLIGHT * part[0].strength] for part in parts]
    return sorted(found, key=lambda group: -sum(each.strength for each in group))


def followers(groups: list[Group], spare: list[str], cells: Cells) -> list[list[str]]:
    """Each `spare` column joins the group that its values go with most; or else one whose followers do."""
    cells, read = cells.sample(), [[name for each in group for name in each.block] for group in groups]
    rows = np.array([cells.complete(group[0].block) for group in groups])
    first = _joining(read, rows, spare, cells)
    rest = [name for name in spare if not any(name in each for each in first)]
    second = _joining(first, rows, rest, cells)
    return [sorted(a + b, key=spare.index) for a, b in zip(first, second, strict=True)]


def _joining(groups: list[list[str]], rows: np.ndarray, spare: list[str], cells: Cells) -> list[list[str]]:
    """Each group is compared with the `spare` columns in its own `rows`."""
    links, filled = np.zeros((len(groups), len(spare))), np.array(list(map(bool, groups)), bool)
    for kept in np.unique(rows[filled], axis=0) if rows[filled].any() else ():
        own = np.flatnonzero((rows == kept).all(axis=1) & filled)
        found = associations(cells.take(np.flatnonzero(kept)), [n for at in own for n in groups[at]], spare)
        links[own] = np.maximum.reduceat(found, np.cumsum([0, *(len(groups[at]) for at in own[:-1])]))
    chosen = (links >= RELATED) & (links.argmax(axis=0) == np.arange(len(groups))[:, None]) if groups else []
    return [[spare[at] for at in np.flatnonzero(each)] for each in chosen]


def acting_together(groups: list[Group], probes: Probes) -> Iterator[tuple[list[str], bool]]:
    """Columns that may make one family, and whether that is by way of one term, such as their ratio."""
    for formula in probes.constraints.formulas if groups else ():
        yield probes.constraints.sources([formula.column]), True
    blocks = sorted(((e, at) for at, group in enumerate(groups) for e in group), key=lambda e: -e[0].strength)
    pairs = [
        (one, other)
        for (one, first), (other, second) in combinations(blocks[:MOST_PAIRED], 2)
        if first != second and other.strength > TOGETHER**2 * one.strength
    ]
    # Where each group has other causes too, two curves that happen to match make no ratio.
    leading = [
        group[0].block for group in groups if group[0].strength > LEADING * sum(e.strength for e in group)
    ]
    for one, other in pairs:
        if (one.block in leading or other.block in leading) and _is_a_ratio(one, other, probes):
            yield [one.block[0], other.block[0]], True
    pairs = [(one, other) for one, other in pairs if other.strength > TOGETHER * one.strength]
    count = probes.context.afford(FEWEST_PROBES * len(pairs), 0.2) // max(len(pairs), 1)
    swaps = [(probes.hosts(count), {n: e.donors[:count] for e in pair for n in e.block}) for pair in pairs]
    for (one, other), both in zip(pairs, probes.moves(swaps), strict=True):
        beyond = both - one.moves[:count] - other.moves[:count]
        if strength(beyond, (one.weights * other.weights)[:count]) / 2 > TOGETHER * one.strength:
            yield [one.block[0], other.block[0]], False


def _links(group: Group, cells: Cells) -> np.ndarray:
    """Blocks × blocks: the strongest association between their columns."""
    names = [name for each in group for name in each.block]
    starts = np.cumsum([0, *(len(each.block) for each in group[:-1])])
    links = associations(cells.sample(), names, names)
    return np.maximum.reduceat(np.maximum.reduceat(links, starts), starts, axis=1)


def _parts(group: Group, cells: Cells) -> list[Group]:
    """Where the values of many blocks matter, part those that are only empty together, and halve the rest.

    A model that leans on a few of many near-copies, and glances at the others, leaves them whole.
    """
    sizes = sorted((each.by_value for each in group), reverse=True)
    beyond = sum(sizes[MOST_READ:]) / sum(each.strength for each in group)
    if beyond <= SLIGHT:
        return [group]
    links = _links(group, cells.take(np.flatnonzero(cells.complete(group[0].block))))
    if len(found := clusters(links)) == 1:
        tree = to_tree(linkage(np.sqrt(1 - (between := squareform(links, checks=False))), "ward"))
        halves = [sorted(each.pre_order()) for each in (tree.left, tree.right)]
        # The further apart the halves are in the data, the less it takes.
        found = halves if beyond > SPREAD * links[np.ix_(*halves)].mean() / between.mean() else found
    return [e for at in found for e in _parts([group[k] for k in at], cells)] if found[1:] else [group]


def _is_a_ratio(one: Probed, other: Probed, probes: Probes) -> bool:
    """Whether one curve in their ratio explains the moves of both as well as a curve in each."""
    names, cells, hosts = [one.block[0], other.block[0]], probes.cells, probes.hosts(len(one.donors))
    if not all(can_divide(cells.take(hosts), name) for name in names):
        return False
    a = cells[names[0]][np.r_[hosts, hosts, one.donors, hosts]]  # before the swap of each, and after
    b = cells[names[1]][np.r_[hosts, hosts, hosts, other.donors]]
    moves = np.vstack([one.moves, other.moves])
    known = ~np.isnan(moves[:, 0])

    def left(*terms: np.ndarray) -> float:
        before, after = np.split(np.hstack([_bends(e, 2 * QUANTILES // len(terms)) for e in terms]), 2)
        design = (after - before)[known]
        return float(np.sum((moves[known] - design @ np.linalg.lstsq(design, moves[known])[0]) ** 2))

    with np.errstate(all="ignore"):
        return left(a / b) < left(a, b) + SLIGHT / 2 * np.sum(moves[known] ** 2)


def can_divide(cells: Cells, name: str) -> bool:
    """Whether a column holds amounts, none of them negative."""
    is_amount = cells.kind(name).name == "number" and cells.is_amount(name, QUANTILES)
    return is_amount and not (cells[name] < 0).any()


def _bends(values: np.ndarray, count: int) -> np.ndarray:
    """The basis of a curve that is straight between quantiles, and a column for what is empty."""
    known = values[np.isfinite(moderate(values))]
    knots = np.quantile(known if len(known) else [0.0], np.linspace(0, 1, count + 1))
    pieces = (values[:, None].clip(knots[:-1], knots[1:]) - knots[:-1]) / (np.diff(knots) + 1e-300)
    return np.column_stack([np.nan_to_num(pieces), np.isnan(values)])
