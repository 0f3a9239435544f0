"""Explaining 10,000 rows of a 50-feature boosted model, beside SHAP, DoWhy, Captum and DiConStruct."""

import time

import networkx as nx
import numpy as np
import shap
import torch
from captum.attr import IntegratedGradients
from dowhy import gcm

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.speed.measuring import Counted, timed, wide_world
from whybox.training import train

ROWS, SHAP_ROWS, TREE_ROWS = 10_000, 10, 2000


def one_row(call, X):
    """The median seconds of a call, each on a row not seen before."""
    seconds = []
    for at in range(100):
        row, start = X.iloc[[at]], time.process_time()
        call(row, at)
        seconds.append(time.process_time() - start)
    return float(np.median(seconds))


def ours(X, labels, graph, counted, asked, scores):
    scm = wb.ConceptSCM(counted, graph, random_state=0).fit(X, labels)
    alone = wb.ConceptSCM.from_state(scm.to_state())
    published = wb.ConceptSCM(graph=graph, mechanism="global", random_state=0)
    published.fit(X, labels, scores=counted.model.predict_proba(X))
    return {
        "whybox, on the model": timed(lambda: scm.explain(asked), counted),
        "whybox, on the surrogate": timed(lambda: alone.explain(asked, scores=scores), counted),
        "DiConStruct, global": timed(lambda: published.explain(asked, scores=scores), counted),
    }, one_row(lambda row, at: alone.explain(row, scores=scores[[at]]), asked)


def with_shap(X, counted, asked):
    permutation = shap.PermutationExplainer(lambda rows: counted(rows)[:, 1], X, seed=0)
    permutation(asked[:1], silent=True)  # it compiles itself on the first call
    trees = shap.TreeExplainer(counted.model)
    return {
        "SHAP, permutation": timed(lambda: permutation(asked[:SHAP_ROWS], silent=True), counted)
        | {"rows": SHAP_ROWS},
        "SHAP, TreeExplainer": timed(lambda: trees(asked[:TREE_ROWS]), counted) | {"rows": TREE_ROWS},
    }


def with_dowhy(labels, graph, scores):
    """Linear mechanisms with additive noise, the quickest that gcm can invert; one flip of each concept."""
    table = labels.astype(float).assign(score=scores[:, 1])
    model = gcm.InvertibleStructuralCausalModel(nx.DiGraph([*graph, *((name, "score") for name in labels)]))
    for node, parents in model.graph.in_degree():
        linear = gcm.AdditiveNoiseModel(gcm.ml.create_linear_regressor())
        model.set_causal_mechanism(node, linear if parents else gcm.EmpiricalDistribution())
    gcm.config.disable_progress_bars()
    gcm.fit(model, table)
    return timed(
        lambda: [gcm.counterfactual_samples(model, {name: lambda x: 1 - x}, table) for name in labels]
    )


def with_captum(asked, scores):
    """Trees have no gradient, so this explains a small network that imitates them."""
    x, y = torch.tensor(asked.to_numpy()).float(), torch.tensor(scores).float()
    network = torch.nn.Sequential(torch.nn.Linear(x.shape[1], 64), torch.nn.ReLU(), torch.nn.Linear(64, 2))
    train(network, lambda _: torch.nn.functional.cross_entropy(network(x), y), 50, rate=0.02)
    return timed(lambda: IntegratedGradients(network).attribute(x, target=1, internal_batch_size=ROWS))


def measure():
    X, labels, graph, model = wide_world(2 * ROWS)
    counted, asked, scores = Counted(model), X[ROWS:], model.predict_proba(X[ROWS:])
    found, single = ours(X[:ROWS], labels[:ROWS], graph, counted, asked, scores)
    found |= with_shap(X[:ROWS], counted, asked)
    found |= {"DoWhy, gcm": with_dowhy(labels[ROWS:], graph, scores), "Captum": with_captum(asked, scores)}
    return {
        "methods": {name: {"rows": ROWS} | figures for name, figures in found.items()},
        "one_row_seconds": single,
        "one_model_call_seconds": one_row(lambda row, _: model.predict_proba(row), asked),
    }


if __name__ == "__main__":
    Ledger(__file__).run(["peers"], measure)
