"""Causal graphs over concepts: checking one, and listing the graphs that it stands for.

A graph is a `networkx.DiGraph` without cycles. An edge with `oriented=False` could as well point the other
way, and `support` is the share of bootstrap samples in which a learner joined its two ends.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np

from whybox.errors import WhyboxError, unknown

SCORE = "score"
Edge = tuple[str, str]


def resolve(name: Any, known: Sequence[str]) -> str:
    """The one of `known` that `name` means, whatever its case and the spaces around it."""
    if name in known:
        return name
    same = [each for each in known if _folded(each) == _folded(name)]
    if len(same) != 1:
        raise unknown("concept", name, known)
    return same[0]


def _folded(name: Any) -> str:
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def pairs(edges: Any, known: Sequence[str]) -> list[Edge]:
    if isinstance(edges, str) or not isinstance(edges, Iterable):
        raise WhyboxError(f"Expected a list of (cause, effect) pairs, got {edges!r}.")
    found = []
    for edge in edges:
        if not isinstance(edge, tuple | list | np.ndarray) or len(edge) != 2:
            raise WhyboxError(f"Expected a (cause, effect) pair, got {edge!r}.")
        found.append((resolve(edge[0], known), resolve(edge[1], known)))
    return found


def as_graph(source: Any, names: Sequence[str]) -> nx.DiGraph:
    """Pairs or a networkx graph as a checked graph over `names` and the score."""
    known = [*names, SCORE]
    graph = nx.DiGraph()
    graph.add_nodes_from(known)
    if isinstance(source, nx.Graph):
        if not source.is_directed():
            raise WhyboxError("Expected a directed graph, got an undirected one. Use networkx.DiGraph.")
        for node in source:
            resolve(node, known)
        for cause, effect, notes in source.edges(data=True):
            kept = {"support": float(notes["support"])} if notes.get("support") is not None else {}
            ends = resolve(cause, known), resolve(effect, known)
            graph.add_edge(*ends, oriented=bool(notes.get("oriented", True)), **kept)
    else:
        graph.add_edges_from(pairs(source, known), oriented=True)
    for effect in graph.successors(SCORE):
        raise WhyboxError(f"The score causes no concept, but the graph has {SCORE} -> {effect}. Remove it.")
    if not graph.in_degree(SCORE):
        graph.add_edges_from(((name, SCORE) for name in names), oriented=True)
    for _, _, notes in graph.in_edges(SCORE, data=True):
        notes["oriented"] = True
    return made_acyclic(graph)


def check_acyclic(graph: nx.DiGraph) -> None:
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [cause for cause, _ in nx.find_cycle(graph)]
        spelled = " -> ".join(map(str, [*cycle, cycle[0]]))
        raise WhyboxError(f"The graph has a cycle: {spelled}. Remove or reverse one of these edges.")


def made_acyclic(graph: nx.DiGraph) -> nx.DiGraph:
    """`graph` without cycles. Only unoriented edges are turned to achieve that."""
    check_acyclic(nx.DiGraph([edge for edge in graph.edges if graph.edges[edge].get("oriented", True)]))
    return graph if nx.is_directed_acyclic_graph(graph) else consistent_extension(graph)


def consistent_extension(graph: nx.DiGraph, rng: np.random.Generator | None = None) -> nx.DiGraph:
    """Point the unoriented edges so as to make no cycle and, where possible, no new collider.

    Dor and Tarsi (1992): peel off a node that can be a sink. With `rng`, a random one among those.
    """
    result = nx.DiGraph()
    result.add_nodes_from(graph)
    left = graph.copy()
    while left:
        sinks = [
            node for node in left if not any(each.get("oriented", True) for each in left.succ[node].values())
        ]
        sinks = [node for node in sinks if _makes_no_collider(left, node)] or sinks
        sink = sinks[-1 if rng is None else rng.integers(len(sinks))]
        for other, notes in (*left.pred[sink].items(), *left.succ[sink].items()):
            result.add_edge(other, sink, **notes)
        left.remove_node(sink)
    return result


def _makes_no_collider(graph: nx.DiGraph, sink: Any) -> bool:
    around = {**graph.pred[sink], **graph.succ[sink]}
    return all(
        graph.has_edge(one, other) or graph.has_edge(other, one)
        for one, other in combinations(around, 2)
        if not (around[one].get("oriented", True) and around[other].get("oriented", True))
    )


def concept_edges(graph: nx.DiGraph) -> list[Edge]:
    return [(cause, effect) for cause, effect in graph.edges if effect != SCORE]


def followed(graph: nx.DiGraph) -> nx.DiGraph:
    """Without the edges that have no direction, along which no what-if goes."""
    return nx.DiGraph(
        nx.subgraph_view(graph, filter_edge=lambda *edge: graph.edges[edge].get("oriented", True))
    )


def equivalent_dags(graph: nx.DiGraph, most: int, rng: np.random.Generator) -> list[nx.DiGraph]:
    """Up to `most` graphs in which the unoriented edges have a direction; none if there is no such edge.

    Those that give some node its fewest or most descendants come first, since they bound its effect.
    """
    concepts = nx.empty_graph(sorted(set(graph) - {SCORE}), nx.DiGraph)
    concepts.add_edges_from((*edge, graph.edges[edge]) for edge in sorted(concept_edges(graph)))
    if all(oriented for _, _, oriented in concepts.edges(data="oriented", default=True)):
        return []
    drawn = {
        frozenset(each.edges): each
        for each in (consistent_extension(concepts, rng) for _ in range(20 * most))
    }

    def reach(each: nx.DiGraph) -> np.ndarray:
        return np.array([len(nx.descendants(each, node)) for node in concepts])

    pool = [(reach(each), each) for each in drawn.values()]
    low = high = reach(followed(concepts))
    chosen: list[nx.DiGraph] = []
    while pool and len(chosen) < most:
        gains = [np.sum(np.maximum(span, high) - np.minimum(span, low)) for span, _ in pool]
        span, best = pool.pop(int(np.argmax(gains)))
        low, high = np.minimum(low, span), np.maximum(high, span)
        chosen.append(best)
    return chosen


def graph_state(graph: nx.DiGraph) -> dict[str, Any]:
    edges = [{"cause": cause, "effect": effect, **notes} for cause, effect, notes in graph.edges(data=True)]
    return {"nodes": list(graph), "edges": edges}


def graph_from_state(state: dict[str, Any]) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(state["nodes"])
    for edge in state["edges"]:
        notes = {key: edge[key] for key in ("oriented", "support") if key in edge}
        graph.add_edge(edge["cause"], edge["effect"], **notes)
    return graph
