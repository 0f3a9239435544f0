"""The graph of a fit: the user's, a file's, or one learned from the labels."""

import os
from collections.abc import Sequence
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from whybox.errors import unknown, warn
from whybox.maths.additive import Sample
from whybox.maths.graph import SCORE, as_graph
from whybox.maths.independence import dependence, violated_independences
from whybox.maths.magnitudes import FEWEST_ROWS
from whybox.scm.training_rows import TrainingRows
from whybox.structure import LEARNERS, learn_graph, read_graph
from whybox.structure.learning import learner_named

CONTEXT_BINS = 5
GRAPH_BOOTSTRAPS = 10
WORTH_AN_EDGE = 0.05  # Cramér's V


def is_learner(source: object) -> bool:
    return isinstance(source, str) and bool(learner_named(source))


def given_graph(source: object, names: list[str]) -> nx.DiGraph | None:
    """The checked graph, or None if `source` asks for one to be learned."""
    if is_learner(source):
        return None
    if source is None:
        return as_graph([], names)
    if isinstance(source, str) and not Path(source).suffix:
        raise unknown("graph learner", source, LEARNERS)
    return as_graph(read_graph(source) if isinstance(source, str | os.PathLike) else source, names)


def learned_graph(
    method: str,
    data: TrainingRows,
    sample: Sample,
    selected: bool,
    n_jobs: int | None,
    rng: np.random.Generator,
) -> nx.DiGraph:
    # By name, so that the order in which the concepts were given changes nothing.
    names, order = sorted(data.vocabulary.names), np.argsort(data.vocabulary.names)
    codes, weights, none = (
        data.train.labels[:, order],
        data.train.weights,
        as_graph([], data.vocabulary.names),
    )
    labelled = np.flatnonzero((codes >= 0).any(axis=1))
    rows = np.arange(len(codes))
    if len(labelled) < FEWEST_ROWS:
        warn(f"Only {len(labelled)} rows are labelled, too few to learn a graph from. It has no edges.")
        return none
    if selected:
        warn(
            "The graph is learned from filled-in labels, since choosing rows by their score makes unrelated "
            "concepts look related. Check it, or give your own."
        )
        codes = sample.codes[:, order]
    if selected or np.ptp(weights) > 0:
        # The learners take no weights, so rows are kept in proportion: no more than were labelled.
        pool = rows if selected else labelled
        kept = pool[rng.random(len(pool)) * np.quantile(weights[pool], 0.95) < weights[pool]]
        rows = rng.permutation(kept)[: len(labelled)] if len(kept) >= FEWEST_ROWS else pool
    frame = pd.DataFrame(np.where(codes >= 0, codes, np.nan), columns=names)
    # A covariate that drives two concepts would pass for an edge between them, so it is a node too.
    bins = 2 if learner_named(method) in ("lingam", "notears") else CONTEXT_BINS
    covariates = {f"context {at}": _binned(data.train.values[:, at], bins) for at in data.context}
    # A test given a barely labelled concept has no rows to reject with, and would cut true edges.
    enough = (data.train.labels[:, order] >= 0).sum(axis=0) >= FEWEST_ROWS
    varied = [name for k, name in enumerate(names) if enough[k] and frame[name].iloc[rows].nunique() > 1]
    if len(varied) < 2:
        return none
    graph = learn_graph(
        frame[varied].assign(**covariates).iloc[rows],
        method,
        tiers=[list(covariates), varied],
        n_bootstraps=GRAPH_BOOTSTRAPS,
        n_jobs=n_jobs,
        random_state=int(rng.integers(2**31)),
    )
    graph = as_graph(graph.subgraph(varied), names)
    graph = graph if selected else with_missing_edges(graph, names, codes[rows], data.train.context[rows])
    return as_graph(graph, data.vocabulary.names)


def with_missing_edges(
    graph: nx.DiGraph, names: Sequence[str], codes: np.ndarray, context: np.ndarray
) -> nx.DiGraph:
    """The graph with an edge of unknown direction wherever the labels violate an independence.

    Learners cut true edges where one concept implies another, as rules on the same column do.
    """
    while True:
        violated = violated_independences(graph, names, codes, context)
        strongest = {effect: other for strength, other, effect in violated[::-1] if strength > WORTH_AN_EDGE}
        if not strongest:
            return graph
        edges = [(names[other], names[effect]) for effect, other in strongest.items()]
        graph.add_edges_from(edges, oriented=False, support=0.0)


def _binned(values: np.ndarray, bins: int) -> np.ndarray:
    known = np.nan_to_num(values, nan=np.nanmedian(values))
    levels, codes = np.unique(known, return_inverse=True)
    return codes if len(levels) <= bins else np.digitize(known, np.quantile(known, np.arange(1, bins) / bins))


def edge_strengths(graph: nx.DiGraph, names: Sequence[str], codes: np.ndarray) -> np.ndarray:
    strength = np.zeros((len(names), len(names)))
    for cause, effect in graph.edges:
        if effect != SCORE:
            ends = names.index(cause), names.index(effect)
            strength[ends] = dependence(codes, *ends)[1]
    return strength
