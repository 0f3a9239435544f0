"""Drawn patterns against the exact ones, on a graph that is small enough for both."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import whybox as wb
from whybox.causal.discrete.propagation import propagate, sample_paths
from whybox.maths.additive import Additive


@pytest.fixture(scope="module")
def dense():
    rng, X = np.random.default_rng(0), pd.DataFrame(index=range(1500))
    for name in "abcd":
        X[name] = rng.binomial(2 if name == "c" else 1, expit(1.5 * X.sum(axis=1) - 1).astype(float))
    model = wb.BlackBox(lambda rows: rows.sum(axis=1).to_numpy(dtype=float), output_kind="quantity")
    return X, wb.ConceptSCM(model, list(combinations("abcd", 2)), n_bootstraps=4, random_state=0)


def test_drawn_patterns_have_the_exact_means_under_every_fit(dense):
    X, scm = dense
    mechanisms, codes = scm.fit(X, list(X))._fit.causal.equations.mechanisms, X.to_numpy(np.int8)[:30]
    do = np.column_stack([1 - codes[:, 0], np.full((30, 3), -1)]).astype(np.int8)
    asked = (mechanisms, codes, do, np.zeros((30, 0)), np.arange(30, dtype=np.uint64), 5)
    exact, drawn = (
        each.total(each.weights[:, :, None] * each.codes[:, None])
        for each in (propagate(*asked), sample_paths(*asked, 1009))
    )
    assert np.abs(exact[:, 0] - codes)[:, 1:].max() > 0.3
    assert np.abs(drawn - exact).mean() < 0.01
    assert np.abs(np.diff(drawn - exact, axis=1)).mean() < 0.3 * np.abs(np.diff(exact, axis=1)).mean()


def test_the_intervals_of_drawn_what_ifs_hold_the_exact_ones(dense, monkeypatch):
    X, scm = dense
    exact = scm.fit(X, list(X)).explain(X[:300])
    monkeypatch.setattr("whybox.causal.discrete.equations.MOST_STEPS", 0)
    drawn = scm.fit(X, list(X)).explain(X[:300])
    assert not np.allclose(drawn.after, exact.after)
    assert np.mean((drawn.lower - 1e-9 <= exact.after) & (exact.after <= drawn.upper + 1e-9)) > 0.9
    np.testing.assert_array_equal(scm.explain(X[7:9]).after, drawn.after[7:9])


def test_many_binary_terms_add_up_as_their_tables_do(monkeypatch):
    rng = np.random.default_rng(0)
    terms, sizes = [[], *([k] for k in range(20)), [0, 1]], np.array([2] * 19 + [3])
    many = Additive.of(terms, sizes, rng.normal(size=(25, 3, 2)))
    codes, context = rng.integers(sizes, size=(50, 20)), rng.normal(size=(50, 2))
    found = many(codes, context, 2)
    monkeypatch.setattr("whybox.maths.additive.MANY_TERMS", 100)
    assert many.binary[0] and not replace(many).binary[0]
    np.testing.assert_allclose(found, replace(many)(codes, context, 2))
