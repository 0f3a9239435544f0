"""Finding one-hot groups, columns that determine others, and orderings.

A pattern counts if every row keeps it, and independent columns would hardly do so by chance.
"""

import re
from collections import Counter
from functools import cache
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd

from whybox.core.features import MOST_CATEGORIES
from whybox.core.parsing import quoted
from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints.ties import Tie, in_words

SURPRISE = 9.0  # nats beyond the number of pairs tried: a false find in one table of 8,000
MOST_COMBINATIONS = 1000
MOST_COLUMNS = 200  # the searches take time with the square of their number, or worse


def narrowed(cells: Cells, names: list[str]) -> list[str]:
    """Few enough columns to search: all; or else all but those of 0 and 1; or else none."""
    if len(names) > MOST_COLUMNS:
        names = [name for name in names if not _is_dummy(cells, name)]
    return names if len(names) <= MOST_COLUMNS else []


def find_ties(cells: Cells, names: list[str]) -> list[Tie]:
    """Ties among `names`, of which no two share a column."""
    probe = cells.sample()
    names = [name for name in names if len(pd.unique(probe[name])) <= min(MOST_COMBINATIONS, cells.size / 2)]
    groups = _one_hot_groups(cells, [name for name in names if _is_dummy(cells, name)], _bar(len(names)))
    links = nx.DiGraph(_dependences(cells, narrowed(cells, names), _bar(len(names))))
    joined = nx.Graph([*links.edges, *(pair for group in groups for pair in pairwise(group))])
    ties = []
    for members in ([name for name in names if name in part] for part in nx.connected_components(joined)):
        leaders = [name for name in members if name in links and links.out_degree(name) == len(members) - 1]
        sentence = f"{in_words(members)} occur only in some combinations"
        if leaders == members:
            sentence = f"{in_words(members)} determine each other"
        elif leaders:
            sentence = f"{leaders[0]} determines {in_words([name for name in members if name != leaders[0]])}"
        seen = cells.take(cells.commonest(members))
        ties.append(Tie.one_hot(cells, members) if members in groups else Tie.of(seen, members, sentence))
    return [tie for tie in ties if len(tie.combinations) <= MOST_COMBINATIONS]


def find_orderings(cells: Cells, names: list[str]) -> list[str]:
    """Rules `a <= b` for numbers or dates, without those that follow from the others."""
    names, probe, graph = [name for name in names if not _is_dummy(cells, name)], cells.sample(), nx.DiGraph()
    values = np.array([probe[name] for name in names]).reshape(len(names), probe.size)
    for low, own in zip(names, values, strict=True):
        chances = (np.roll(own, 1) > values).mean(axis=1)  # that cells of different rows are out of order
        for at in np.flatnonzero(~(own > values).any(axis=1) & (chances * cells.size > _bar(len(names)))):
            alike = cells.kind(low).name == cells.kind(high := names[at]).name
            if alike and high != low and not (cells[low] > cells[high]).any():
                graph.add_edge(low, high)
    whole = graph.subgraph(name for name in list(graph) if not np.isnan(cells[name]).any())
    if nx.is_directed_acyclic_graph(whole):
        graph.remove_edges_from(set(whole.edges) - set(nx.transitive_reduction(whole).edges))
    return [f"{quoted(low)} <= {quoted(high)}" for low, high in graph.edges]


def _bar(columns: int) -> float:
    return SURPRISE + 2 * float(np.log(max(columns, 1)))


def _dependences(cells: Cells, names: list[str], bar: float) -> list[tuple[str, str]]:
    """Pairs in which the first column's value gives the second's."""
    probe, whole, found = cells.sample(), cache(lambda name: _codes(cells[name])), []
    codes = np.array([_codes(probe[name]) for name in names], np.int16).reshape(len(names), probe.size)
    for source, own in zip(names, codes, strict=True):
        first = np.unique(own, return_index=True)[1]
        agrees = (codes[:, first[own]] == codes).all(axis=1) & codes.any(axis=1)
        for follower in (names[at] for at in np.flatnonzero(agrees) if names[at] != source):
            follows, first = whole(follower), np.unique(whole(source), return_index=True)[1]
            surprise = -np.log(np.bincount(follows) / len(follows))[follows]
            if all(follows[first][whole(source)] == follows) and np.delete(surprise, first).sum() > 2 * bar:
                found.append((source, follower))
    twins = Counter(source for source, follower in found if (follower, source) in found)

    def is_one_fact(source: str, follower: str) -> bool:
        """A column of many values may be an identifier, which determines all that is said of its bearer."""
        named = "text" in (cells.kind(source).name, cells.kind(follower).name)
        renamed = named and (follower, source) in found and twins[source] == 1
        return whole(source).max() < MOST_CATEGORIES or renamed or _is_banded(cells, source, follower)

    return [pair for pair in found if is_one_fact(*pair)]


def _is_banded(cells: Cells, source: str, follower: str) -> bool:
    """Whether the follower rises or falls with the source, or names ranges of it."""
    if not cells.kind(source).numeric:
        return False
    levels, first = np.unique(cells[source], return_index=True)
    values = cells[follower][first[~np.isnan(levels)]]
    if cells.kind(follower).numeric:
        return bool((np.diff(values) >= 0).all() or (np.diff(values) <= 0).all())
    return np.count_nonzero(np.diff(_codes(values))) == _codes(values).max() < len(values) / 2


def _codes(values: np.ndarray) -> np.ndarray:
    return pd.factorize(values, use_na_sentinel=False)[0]


def _one_hot_groups(cells: Cells, names: list[str], bar: float) -> list[list[str]]:
    """Groups that cover every row first; then those that lack a level."""
    ones = np.array([cells[name] == 1 for name in names], dtype=np.float32).reshape(len(names), cells.size)
    together = (ones @ ones.T).astype(float)
    counts, free, groups = together.diagonal(), np.ones(len(names), dtype=bool), []
    for covering in (True, False):
        for seed in (each for each in np.argsort(-counts, kind="stable") if free[each]):
            group, apart = [seed], np.flatnonzero(free & (together[seed] == 0))
            kin = {at: _stem(names[at]) == _stem(names[seed]) != "" for at in apart}
            for at in sorted(apart, key=lambda at: (not kin[at], -counts[at])):
                evident = covering or kin[at] or counts[at] * counts[group].sum() / cells.size > bar
                if evident and not together[at, group].any():
                    group.append(at)
            total = counts[group].sum()
            overlaps = (total**2 - (counts[group] ** 2).sum()) / 2 / cells.size  # expected by chance
            if (total == cells.size and 2 * overlaps > bar) if covering else overlaps > bar:
                groups.append([names[at] for at in sorted(group)])
                free[group] = False
    return [group for group in groups if Tie.one_hot(cells, group).holds(cells).all()]


def _stem(name: str) -> str:
    """The "home_" of "home_rents", as encoders name a group's columns."""
    found = re.match(r"(.*__)?.+?[_=:. ]", name)
    return found[0] if found else ""


def _is_dummy(cells: Cells, name: str) -> bool:
    values = cells[name] if cells.kind(name).numeric else np.zeros(0)
    return bool((values == 1).any() and ((values == 0) | (values == 1) | np.isnan(values)).all())
