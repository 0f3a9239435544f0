"""Finding one-hot groups, columns that determine others, and orderings.

A pattern counts if every row keeps it, and independent columns would hardly do so by chance.
"""

import re
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd

from whybox.core.parsing import quoted
from whybox.domains.table.cells import Cells, scattered
from whybox.domains.table.constraints.ties import Tie, in_words

PROBE = 2000  # rows that rule out most candidates before the whole table is read
SURPRISE = 9.0  # nats beyond the number of pairs tried: a false find in one table of 8,000
MOST_LEVELS = 1000
FEW_LEVELS = 30  # a column with more may be an identifier, which determines all that is said of its bearer
MOST_COLUMNS = 200  # the searches take time with the square of their number, or worse


def narrowed(cells: Cells, names: list[str]) -> list[str]:
    """Few enough columns to search: all; or else all but those of 0 and 1; or else none."""
    if len(names) > MOST_COLUMNS:
        names = [name for name in names if not _is_dummy(cells, name)]
    return names if len(names) <= MOST_COLUMNS else []


def find_ties(cells: Cells, names: list[str]) -> list[Tie]:
    """Ties among `names`, of which no two share a column."""
    probe = cells.take(scattered(cells.size, PROBE))
    names = [name for name in names if len(pd.unique(probe[name])) <= min(MOST_LEVELS, cells.size / 2)]
    bar = _bar(len(names))
    groups = _one_hot_groups(cells, names, bar)
    links = nx.DiGraph(_dependences(cells, probe, narrowed(cells, names), bar))
    joined = nx.Graph(links)
    for group in groups:
        nx.add_path(joined, group)
    ties = []
    for part in nx.connected_components(joined):
        members = [name for name in names if name in part]
        if members in groups:
            ties.append(Tie.one_hot(cells, members))
            continue
        leaders = [name for name in members if name in links and links.out_degree(name) == len(part) - 1]
        if leaders == members:
            sentence = f"{in_words(members)} determine each other"
        elif leaders:
            sentence = f"{leaders[0]} determines {in_words([name for name in members if name != leaders[0]])}"
        else:
            sentence = f"{in_words(members)} occur only in some combinations"
        ties.append(Tie.seen(cells, members, sentence))
    return [tie for tie in ties if len(tie.combinations) <= MOST_LEVELS]


def find_orderings(cells: Cells, names: list[str]) -> list[str]:
    """Rules `a <= b` for numbers or dates, without those that follow from the others."""
    names = [name for name in names if not _is_dummy(cells, name)]
    if len(names) < 2:
        return []
    probe = cells.take(scattered(cells.size, PROBE))
    few = np.array([probe[name][:200] for name in names])
    broken = (few[:, None] > few).any(axis=2)
    ordered, graph = {name: np.sort(probe[name][~np.isnan(probe[name])]) for name in names}, nx.DiGraph()
    for low, high in ((names[a], names[b]) for a, b in np.argwhere(~broken) if a != b):
        if (cells.kind(low).name == "date") != (cells.kind(high).name == "date"):
            continue
        if not len(ordered[low]) or not len(ordered[high]) or ordered[low][-1] <= ordered[high][0]:
            continue
        chance = np.searchsorted(ordered[high], ordered[low]).mean() / len(ordered[high])
        rows = cells.size * np.mean(~np.isnan(probe[low]) & ~np.isnan(probe[high]))
        surprising = chance * rows > _bar(len(names)) and not (probe[low] > probe[high]).any()
        if surprising and not (cells[low] > cells[high]).any():
            graph.add_edge(low, high)
    whole = graph.subgraph(name for name in list(graph) if not np.isnan(cells[name]).any())
    implied = (
        set(whole.edges) - set(nx.transitive_reduction(whole).edges)
        if nx.is_directed_acyclic_graph(whole)
        else set()
    )
    return [f"{quoted(low)} <= {quoted(high)}" for low, high in graph.edges if (low, high) not in implied]


def _bar(columns: int) -> float:
    return SURPRISE + 2 * float(np.log(max(columns, 1)))


def _dependences(cells: Cells, probe: Cells, names: list[str], bar: float) -> list[tuple[str, str]]:
    """Pairs in which the first column's value gives the second's."""
    if len(names) < 2:
        return []
    codes = np.column_stack([_codes(probe[name]) for name in names]).astype(np.int16)
    whole: dict[str, np.ndarray] = {}
    found = []
    for at, source in enumerate(names):
        agrees = (codes[_firsts(codes[:, at])[codes[:, at]]] == codes).all(axis=0) & codes.any(axis=0)
        for follower in (names[other] for other in np.flatnonzero(agrees) if other != at):
            whole |= {name: _codes(cells[name]) for name in (source, follower) if name not in whole}
            given, follows, first = whole[source], whole[follower], _firsts(whole[source])
            if (follows[first[given]] == follows).all():
                surprise = -np.log(np.bincount(follows) / len(follows))[follows]
                if surprise.sum() - surprise[first].sum() > 2 * bar:
                    found.append((source, follower))
    twins = Counter(source for source, follower in found if (follower, source) in found)

    def is_one_fact(source: str, follower: str) -> bool:
        named = "text" in (cells.kind(source).name, cells.kind(follower).name)
        renamed = named and (follower, source) in found and twins[source] == 1
        return whole[source].max() < FEW_LEVELS or renamed or _is_banded(cells, source, follower)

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


def _firsts(codes: np.ndarray) -> np.ndarray:
    first = np.empty(codes.max() + 1, dtype=np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return first


def _one_hot_groups(cells: Cells, names: list[str], bar: float) -> list[list[str]]:
    """Groups that cover every row first; then those that lack a level."""
    names = [name for name in names if _is_dummy(cells, name)]
    if len(names) < 2:
        return []
    ones = np.array([cells[name] == 1 for name in names], dtype=np.float32)
    together = (ones @ ones.T).astype(float)
    counts, free, groups = together.diagonal(), np.ones(len(names), dtype=bool), []
    for covering in (True, False):
        for seed in np.argsort(-counts, kind="stable"):
            if not free[seed]:
                continue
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
