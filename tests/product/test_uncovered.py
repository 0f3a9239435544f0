"""A report's finding, where a column outside the concepts moves the model most."""

import numpy as np
import pandas as pd
import pytest

import whybox as wb

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {"age": RNG.uniform(20, 60, 600), "late": RNG.poisson(1, 600), "loan": RNG.uniform(1, 9, 600)}
)
X = X.assign(city=RNG.choice(["Oslo", "Rome", "Bern"], 600), shadow=X["age"] + RNG.normal(0, 3, 600))


def report(score, logged=False, **settings):
    def model(rows):
        return (0.1 + 0.1 * (rows["late"] > 0) + score(rows)).to_numpy()

    known = {"scores": model(X)} if logged else {}
    scm = wb.ConceptSCM(None if logged else model, [], n_bootstraps=3, random_state=0, **settings)
    return wb.report(scm.fit(X, {"arrears": "late > 0"}, **known), X, rows=False, **known)


@pytest.mark.parametrize("logged", [False, True])
def test_context_that_outweighs_the_concepts_comes_first(logged):
    page = report(lambda rows: 0.01 * rows["age"], logged, context=["age"])
    assert page.finding[0].startswith("The model relies most on age, which is not among the concepts.")
    assert page.summary["relies_on"][0]["name"] == "age" and "Beyond age, the concepts" in page.finding[-1]
    assert page.summary["verdict"]["level"] == "warning"
    (top,) = page.summary["uncovered"]  # and not the shadow of age, which the model never reads
    assert top["effect"] == pytest.approx(0.2, abs=0.02) and ("surrogate" in page.finding[0]) == logged


@pytest.mark.parametrize(
    ("score", "words"),
    [
        (
            lambda rows: 0.4 * (rows["city"] == "Rome"),
            "With city Rome rather than another value, the probability of 1 is 0.40 higher,",
        ),
        (
            lambda rows: 0.03 * (rows["loan"] - 5) ** 2,
            "most on loan, which is not among the concepts. With loan outside",
        ),
    ],
)
def test_so_does_any_other_column(score, words):
    assert words in report(score).finding[0]


def test_a_lesser_column_is_listed_and_does_not_lead():
    page = report(lambda rows: 0.001 * rows["age"])
    assert "arrears" in page.finding[0] and "What lies outside the concepts" in page.to_html()
