"""Mean effects against exact inference, and learned graphs against the true ones, on two Bayesian networks.

The networks come from Scutari's bnlearn repository: asia by Lauritzen and Spiegelhalter (1988), and child by
Spiegelhalter and Cowell (1992). One node's table plays the black box; the others are the concepts.
"""

from functools import cache

import numpy as np
import pandas as pd
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader

import whybox as wb
from benchmarks.ledger import Ledger, data_folder
from whybox.structure import LEARNERS

TARGETS = {"asia": "dysp", "child": "LowerBodyO2"}
ROWS, GRAPH_ROWS = 20_000, 5000


@cache
def network_of(data, name):
    return BIFReader(str(data / f"bn/{name}.bif")).get_model()


def sampled(network, rows, seed):
    table = network.simulate(rows, seed=seed, show_progress=False)
    return table[sorted(network.nodes)].astype(str)


def black_box(network, target):
    table = network.get_cpds(target)

    def model(X):
        parents = [pd.Index(table.state_names[name]).get_indexer(X[name]) for name in table.variables[1:]]
        return table.values[(slice(None), *parents)].T

    return model


def exact(network, target, concept, value):
    """P(target | do(concept = value)). `value` is whybox's, so yes and no are 1 and 0."""
    states = network.get_cpds(concept).state_names[concept]
    state = value if value in states else next(s for s in states if (s.lower() == "yes") == bool(value))
    return (
        VariableElimination(network.do([concept]))
        .query([target], {concept: state}, show_progress=False)
        .values
    )


def effects(data, name, seed, logged):
    network, target = network_of(data, name), TARGETS[name]
    kept = [
        node for node in sorted(network.nodes) if node != target and node not in network.successors(target)
    ]
    X, model = sampled(network, ROWS, seed)[kept], black_box(network, target)
    graph = [edge for edge in network.edges if set(edge) <= set(kept)]
    scm = wb.ConceptSCM(None if logged else model, graph, random_state=seed)
    scm.fit(X, kept, scores=model(X) if logged else None)
    test = X.iloc[scm.holdout_[:2000]]
    found = scm.effects(test, scores=model(test) if logged else None).query("kind == 'total'")
    errors = []
    for (concept, value), lines in found.groupby(["concept", "value"], sort=False):
        truth = exact(network, target, concept, value) - exact(
            network, target, concept, scm.references_[concept]
        )
        errors.append(np.abs(lines["effect"].to_numpy() - truth).max())
    return {"effects": len(errors), "mean_error": np.mean(errors), "largest_error": max(errors)}


def distance(data, name, seed, method):
    """Pairs of nodes that the learned and the true equivalence class join differently."""
    network = network_of(data, name)
    try:
        graph = wb.learn_graph(sampled(network, GRAPH_ROWS, seed), method, n_bootstraps=0, random_state=seed)
    except wb.WhyboxError as error:
        return {"refused": str(error)}
    true = network.to_pdag()
    marks = {frozenset(edge): edge for edge in true.directed_edges} | dict.fromkeys(
        map(frozenset, true.undirected_edges), "either"
    )
    found = {frozenset(edge): edge if graph.edges[edge]["oriented"] else "either" for edge in graph.edges}
    return {
        "shd": sum(marks.get(pair) != found.get(pair) for pair in marks | found),
        "skeleton_errors": len(marks.keys() ^ found.keys()),
    }


if __name__ == "__main__":
    data, ledger = data_folder(__doc__), Ledger(__file__)
    for seed in range(1):
        for name in TARGETS:
            for setting in ("model", "scores"):
                ledger.run(["effects", name, setting, seed], effects, data, name, seed, setting == "scores")
            for method in LEARNERS:
                ledger.run(["graph", name, method, seed], distance, data, name, seed, method)
