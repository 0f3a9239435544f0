import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad
from scipy.special import expit

import whybox as wb
from whybox.maths.graph import equivalent_dags
from whybox.structure import LEARNERS
from whybox.structure.knowledge import Knowledge
from whybox.structure.notears import objective

TRUE = [("a", "c"), ("b", "c"), ("c", "d"), ("e", "f")]


@pytest.fixture(scope="module")
def labels():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, size=(3000, 3)), columns=["a", "b", "e"])
    for name, push in (("c", "2 * a + 2 * b - 2"), ("d", "3 * c - 1.5"), ("f", "2 * e - 1")):
        frame[name] = (rng.random(3000) < expit(frame.eval(push))).astype(int)
    return frame


def learn(labels, method="pc", **settings):
    return wb.learn_graph(labels, method, **{"n_bootstraps": 0, "random_state": 0} | settings)


def oriented(graph):
    return {edge for edge in graph.edges if graph.edges[edge]["oriented"]}


def skeleton(edges):
    return set(map(frozenset, edges))


@pytest.mark.parametrize("method", ["pc", "ges"])
def test_the_equivalence_class_is_recovered(labels, method):
    graph = learn(labels, method)
    assert skeleton(graph.edges) == skeleton(TRUE) and oriented(graph) == set(TRUE[:3])


@pytest.mark.parametrize("method", ["ICA-LiNGAM", "notears"])
def test_binary_learners_find_the_edges_and_refuse_categories(labels, method):
    found = skeleton(learn(labels, method).edges)
    assert found >= skeleton(TRUE) and len(found) <= 6
    with pytest.raises(wb.WhyboxError, match=r"'size' has 3\. Use 'pc' or 'ges'"):
        learn(labels.assign(size=np.arange(3000) % 3), method)


@pytest.mark.parametrize("method", LEARNERS)
def test_every_learner_respects_knowledge_and_gaps(labels, method):
    gappy = labels.mask(np.random.default_rng(0).random(labels.shape) < 0.1)
    graph = learn(
        gappy, method, required=[("a", "e")], forbidden=[("c", "d"), ("d", "c")], tiers=[["f"], ["e"]]
    )
    assert {("a", "e"), ("f", "e")} <= oriented(graph) and frozenset("cd") not in skeleton(graph.edges)


def test_rows_without_labels_are_no_category(labels):
    assert set(learn(labels.reindex(range(9000))).edges) == set(learn(labels).edges)


def test_support_is_high_for_true_edges_and_the_same_on_two_workers(labels):
    one, two = (learn(labels, n_bootstraps=6, required=[], n_jobs=jobs) for jobs in (1, 2))
    assert list(one.edges(data=True)) == list(two.edges(data=True))
    assert min(support for *_, support in one.edges(data="support")) == 1
    assert min(support for *_, support in learn(labels[:60], n_bootstraps=20).edges(data="support")) < 1


@pytest.mark.parametrize("seed", range(30))
def test_imposing_knowledge_on_any_marks_leaves_no_cycle(seed):
    rng, names = np.random.default_rng(seed), list("abcdef")
    order = rng.permutation(names)
    knowledge = Knowledge.of(names, [order[:2]], [order[2:4], order[4:]], [order[:2], order[4:]])
    marks = knowledge.impose(rng.random((6, 6)) < 0.4)
    assert marks[knowledge.required].all() and not marks[knowledge.forbidden].any()
    assert nx.is_directed_acyclic_graph(nx.DiGraph(marks & ~marks.T))


def test_the_other_graphs_of_a_chain_are_its_equivalence_class():
    chain = nx.DiGraph()
    chain.add_edges_from([("a", "b"), ("b", "c")], oriented=False)
    others = {frozenset(each.edges) for each in equivalent_dags(chain, 6, np.random.default_rng(0))}
    forward, fork, backward = ([tuple(edge) for edge in each.split()] for each in ("ab bc", "ba bc", "cb ba"))
    assert others == set(map(frozenset, (forward, fork, backward)))


def test_the_gradient_of_notears():
    rng = np.random.default_rng(0)
    arguments = (rng.integers(2, size=(20, 3)).astype(float), np.full(20, 0.05), 0.1, 2.0, 0.5)
    error = check_grad(
        lambda x: objective(x, *arguments)[0], lambda x: objective(x, *arguments)[1], rng.random(21) / 2
    )
    assert error < 1e-5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required": [("a", "b"), ("b", "a")]}, "cycle: a -> b -> a"),
        ({"required": [("a", "b")], "tiers": ["b", "a"]}, "against the tiers"),
        ({"forbidden": [("a", "dd")]}, "Did you mean 'd'"),
        ({"required": ["ab"]}, "pair"),
    ],
)
def test_bad_knowledge_is_named(labels, settings, message):
    with pytest.raises(wb.WhyboxError, match=message):
        learn(labels, **settings)


@pytest.mark.parametrize("method", ["pc", "ges", "lingam", "notears"])
def test_only_a_collider_orients_edges(method):
    rng = np.random.default_rng(0)
    a, x, y = rng.random((3, 3000)) < 0.4
    b = a ^ (rng.random(3000) < 0.2)
    chain = pd.DataFrame({"a": a, "b": b, "c": b ^ (rng.random(3000) < 0.2)})
    collider = pd.DataFrame({"x": x, "y": y, "z": rng.random(3000) < 0.1 + 0.4 * x + 0.4 * y})
    graphs = [wb.learn_graph(each, method, n_bootstraps=0, random_state=0) for each in (chain, collider)]
    assert graphs[0].number_of_edges() >= 2 and oriented(graphs[0]) == set()
    assert oriented(graphs[1]) <= {("x", "z"), ("y", "z")} and (
        oriented(graphs[1]) or method not in ("pc", "ges")
    )
