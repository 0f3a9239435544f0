"""Places for a graph's nodes, in columns from causes to effects (Sugiyama, Tagawa and Toda, 1981)."""

from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np

Place = tuple[float, float]
LANE = 0.22  # the height of an edge that passes through a column, where a node's is 1


def layered(graph: nx.DiGraph) -> tuple[dict[Any, Place], dict[tuple[Any, Any], list[Place]]]:
    """Each node's column and height, and the places that each edge passes, so that none crosses a node."""
    column = {node: at for at, nodes in enumerate(nx.topological_generations(graph)) for node in nodes}
    for node in reversed(list(nx.topological_sort(graph))):
        column[node] = min((column[each] - 1 for each in graph.successors(node)), default=column[node])
    routed, routes = nx.Graph(), {}
    routed.add_nodes_from(graph)
    for cause, effect in graph.edges:
        stops = [(cause, effect, at) for at in range(column[cause] + 1, column[effect])]
        column |= {stop: stop[2] for stop in stops}
        routes[cause, effect] = [cause, *stops, effect]
        routed.add_edges_from(pairwise(routes[cause, effect]))
    columns = [[each for each in routed if column[each] == at] for at in range(max(column.values()) + 1)]
    height: dict[Any, float] = {}
    for nodes in columns:
        height |= _stacked(nodes, graph)
    for sweep in range(9):
        side = 1 if sweep % 2 else -1
        for nodes in columns[::-side]:
            beside = {n: [height[e] for e in routed[n] if column[e] == column[n] + side] for n in nodes}
            nodes.sort(key={node: np.mean(beside[node] or height[node]) for node in nodes}.__getitem__)
            height |= _stacked(nodes, graph)
    places = {node: (float(column[node]), height[node]) for node in routed}
    return {node: places[node] for node in graph}, {
        e: [places[n] for n in stops] for e, stops in routes.items()
    }


def _stacked(nodes: list[Any], graph: nx.DiGraph) -> dict[Any, float]:
    sizes = np.array([1.0 if node in graph else LANE for node in nodes])
    return dict(zip(nodes, (sizes.cumsum() - sizes / 2 - sizes.sum() / 2).tolist(), strict=True))
