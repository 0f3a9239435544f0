"""Conditional independence between discrete columns."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import chdtrc

MOST_COVARIATES = 3


def dependence(codes: np.ndarray, one: int, other: int, given: Sequence[int] = ()) -> tuple[float, float]:
    """Pearson's test of `one` ⟂ `other` | `given`: its p-value, and Cramér's V with the bias removed.

    A row is left out only if one of these columns is missing (negative) in it.
    """
    used = codes.T[[*given, one, other]]
    used = used if used.min(initial=0) >= 0 else used.compress((used >= 0).all(axis=0), axis=1)
    if not (count := used.shape[1]):
        return 1.0, 0.0
    sizes, cells, span = [int(each) + 1 for each in used.max(axis=1)], np.zeros(count, dtype=np.int32), 1
    for at, (column, size) in enumerate(zip(used, sizes, strict=True)):
        if span > count and at <= len(given):  # most strata are empty, so the others are numbered anew
            cells, span = pd.factorize(cells)[0], count
        cells *= size
        cells += column
        span *= size
    counts = np.bincount(cells, minlength=span).reshape(-1, *sizes[-2:])
    rows, columns = counts.sum(axis=2), counts.sum(axis=1)
    expected = rows[:, :, None] * columns[:, None, :] / np.maximum(rows.sum(axis=1), 1)[:, None, None]
    # The floor stops one coincidence of two rare values from counting as proof.
    statistic = float(np.sum((counts - expected) ** 2 / np.maximum(expected, 0.5)))
    freedom = int(np.maximum((rows > 0).sum(axis=1) - 1, 0) @ np.maximum((columns > 0).sum(axis=1) - 1, 0))
    if not freedom:
        return 1.0, 0.0
    strength = max(statistic - freedom, 0) / (count * (min(sizes[-2:]) - 1))
    return float(chdtrc(freedom, statistic)), float(np.sqrt(strength))


def violated_independences(
    graph: nx.DiGraph, names: Sequence[str], codes: np.ndarray, context: np.ndarray
) -> list[tuple[float, int, int]]:
    """Each significant dependence between two concepts that the graph keeps apart, strongest first.

    Each concept is tested against those before it, given its parents and the bins of the context.
    """
    order = [names.index(node) for node in nx.topological_sort(graph.subgraph(names))]
    varied = [column for column in context.T if len(np.unique(column)) > 1][:MOST_COVARIATES]
    bins = [
        pd.qcut(column, 5, labels=False, duplicates="drop")
        if len(np.unique(column)) > 5
        else pd.factorize(column)[0]
        for column in varied
    ]
    data, found = np.asfortranarray(np.column_stack([codes, *bins])), []
    for place, effect in enumerate(order):
        parents = [names.index(parent) for parent in graph.predecessors(names[effect])]
        for other in order[:place]:
            if other not in parents:
                chance, strength = dependence(
                    data, other, effect, [*parents, *range(len(names), data.shape[1])]
                )
                if chance < 0.01 / len(names) ** 2:
                    found.append((strength, other, effect))
    return sorted(found, reverse=True)
