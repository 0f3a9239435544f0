"""A few bounds that all rows of one kind meet, and that together shut out all the others: a set cover."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from whybox.core.parsing import quoted
from whybox.domains.table.cells import Cells

MOST_BOUNDS = 3
MOST_LISTED = 12  # categories in one bound
MOST_PAIRED = 20  # in a table with more numeric columns, no ratio, difference, sum or product is tried
BEAM = 12
PAIRINGS = {"/": np.divide, "-": np.subtract, "+": np.add, "*": np.multiply}


class Bound(NamedTuple):
    term: str
    side: int  # 1 keeps what is high, -1 what is low, and 0 some categories
    cost: float  # of stating it, in nats


def covers(
    cells: Cells, names: list[str], categorical: Collection[str], inside: np.ndarray
) -> list[list[Bound]]:
    """The covers that a beam search finds among the tightest bounds on the rows `inside`."""
    levels = {name: len(pd.unique(cells[name])) for name in names}
    plain = [name for name in names if cells.kind(name).name == "number" and not cells.kind(name).categorical]
    amounts = [name for name in plain if name not in categorical and levels[name] > 2]
    naming = math.log(2 * max(len(names), 1))
    found = [
        *_among(cells, [name for name in names if name not in amounts], inside, naming),
        *_between(cells, amounts, inside, naming),
    ]
    if not found:
        return []
    bounds, shuts = zip(*found, strict=True)
    chosen = _search(np.array(shuts), np.array([bound.cost for bound in bounds]))
    return [[bounds[at] for at in each] for each in chosen]


def _among(
    cells: Cells, names: list[str], inside: np.ndarray, naming: float
) -> Iterator[tuple[Bound, np.ndarray]]:
    for name in names:
        codes = pd.factorize(cells[name], use_na_sentinel=False)[0]
        ours = np.bincount(codes, inside) > 0
        listed = min(ours.sum(), (~ours).sum())
        if 0 < listed <= MOST_LISTED:
            yield Bound(quoted(name), 0, naming + listed * math.log(len(ours))), ~ours[codes[~inside]]


def _between(
    cells: Cells, names: list[str], inside: np.ndarray, naming: float
) -> Iterator[tuple[Bound, np.ndarray]]:
    values, terms = (
        np.array([cells[name] for name in names]).reshape(-1, cells.size),
        list(map(quoted, names)),
    )
    costs, blocks = [naming + math.log(min(len(pd.unique(each)), 200)) for each in values], [values]
    signs = [""] * len(names)
    for sign, pairing in PAIRINGS.items() if len(names) <= MOST_PAIRED else ():
        first, second = (
            np.nonzero(~np.eye(len(names), dtype=bool)) if sign == "/" else np.triu_indices(len(names), 1)
        )
        with np.errstate(all="ignore"):
            blocks.append(pairing(values[first], values[second]))
        terms += [
            f"{terms[a]} {sign} {terms[b]}" for a, b in zip(first.tolist(), second.tolist(), strict=True)
        ]
        signs += [sign] * len(first)
        costs += [2 * naming + 1 + math.log(min(cells.size, 200))] * len(first)
    ratios = np.array(signs, dtype=str) == "/"
    for side in (1, -1):
        signed = side * np.concatenate(blocks)
        edges = signed[:, inside].min(axis=1)
        shuts = ~(signed[:, ~inside] >= edges[:, None])
        # A ratio that is merely zero or more would stand for its cells not both being zero.
        sound = ~np.isnan(edges) & ~(ratios & (edges == 0))
        for at in np.flatnonzero(shuts.any(axis=1) & sound).tolist():
            yield Bound(terms[at], side, costs[at]), shuts[at]


def _search(shuts: np.ndarray, costs: np.ndarray) -> list[tuple[int, ...]]:
    """`shuts` is bounds × other rows. The beam keeps the sets that leave fewest, and the simplest such."""
    beam, found, weights = [tuple[int, ...]()], list[tuple[int, ...]](), shuts.T.astype(np.float32)
    for _ in range(MOST_BOUNDS):
        left = np.array([~shuts[list(chosen)].any(axis=0) for chosen in beam])
        gains = left.astype(np.float32) @ weights
        rest = (left.sum(axis=1)[:, None] - gains).ravel()
        spent = (np.array([costs[list(chosen)].sum() for chosen in beam])[:, None] + costs).ravel()
        order = np.lexsort((spent, rest))
        done, order = order[rest[order] == 0], order[(rest[order] > 0) & (gains.ravel()[order] > 0)]
        simple = order[spent[order] < 1.5 * spent[order].min(initial=np.inf)]
        grown = [
            list(
                dict.fromkeys(
                    tuple(sorted((*beam[at // len(costs)], at % len(costs)))) for at in each[:BEAM].tolist()
                )
            )
            for each in (done, order, simple)
        ]
        found, beam = found + grown[0], list(dict.fromkeys(grown[1] + grown[2]))
        if not beam:
            break
    return found
