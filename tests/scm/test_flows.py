"""Information flow and places of named concepts, against a model that can be solved on paper."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr
from sklearn.base import clone

import whybox as wb


def model(X):
    return 0.1 + 0.8 * (((X["a"] > 0) & (X["b"] > 0)) | (X["c"] > 0)).to_numpy()


@pytest.fixture(scope="module")
def table():
    """`d` nearly copies `c`, and the model never reads it."""
    rng = np.random.default_rng(0)
    labels = pd.DataFrame(rng.random((3000, 3)) < [0.5, 0.5, 0.3], columns=["A", "B", "C"])
    labels["D"] = labels["C"] ^ (rng.random(3000) < 0.1)
    return (2 * labels - 1 + rng.normal(0, 0.15, labels.shape)).rename(columns=str.lower), labels


def fit(table, model=model, graph=(("C", "D"),), scores=None, **settings):
    return wb.ConceptSCM(model, list(graph), random_state=0, **settings).fit(*table, scores=scores)


def on_paper(share, off, on):
    """From the chances that the rule holds without the concept and with it."""
    means = 0.1 + 0.8 * np.array([off, on, (1 - share) * off + share * on])
    return (entr(means) + entr(1 - means)) @ [share - 1, -share, 1]


@pytest.mark.parametrize("settings", [{"n_bootstraps": 3}, {"mechanism": "global"}])
def test_flows_and_places_are_the_planted_ones(table, settings, monkeypatch):
    monkeypatch.setattr("whybox.causal.published.training.STEPS", 5)
    scm = fit(table, **settings)
    expected = [on_paper(0.5, 0.3, 0.65), on_paper(0.5, 0.3, 0.65), on_paper(0.3, 0.25, 1), 0]
    np.testing.assert_allclose(scm.flows_, expected, atol=0.01)
    assert scm.flows_["D"] < 1e-9
    assert scm.locate(table[0]) == {name: [name.lower()] for name in "ABCD"}


def test_logged_scores_have_places_and_no_flows(table):
    scm = fit(table, None, scores=model(table[0]), n_bootstraps=3)
    assert scm.flows_.isna().all() and scm.locate(table[0][:1])["C"] == ["c"]


def test_a_clone_of_a_renamed_fit_keeps_its_graph(table):
    scm = fit(table, n_bootstraps=3, immutable=["C"]).rename({"C": "cause"})
    again = clone(scm).fit(table[0], table[1].rename(columns={"C": "cause"}))
    assert scm.graph == [("cause", "D")] and again.graph_.has_edge("cause", "D")


@pytest.mark.parametrize("argument", [{"clamp": 0.1}, {"concept_weight": 3}])
def test_the_default_warns_of_an_argument_that_it_ignores(table, argument):
    with pytest.warns(wb.WhyboxWarning, match=f"takes no {next(iter(argument))}=.*ignored"):
        fit([each[:200] for each in table], n_bootstraps=3, **argument)


def test_the_audit_names_every_pair_that_the_graph_wrongly_separates(table):
    X, labels = (each[:600].copy() for each in table)
    labels["B"] = labels["A"] ^ (np.arange(600) % 5 == 0)
    scm = fit((X, labels), graph=[("A", "C")], n_bootstraps=3)
    (message,) = [each.message for each in wb.audit(scm, X).findings if each.code == "graph-denied"]
    assert "'C' from 'D' and 'A' from 'B'," in message
