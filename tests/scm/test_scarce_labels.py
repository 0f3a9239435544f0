"""Fits and intervals against planted truth, when labels are chosen by score, repeated or missing."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import whybox as wb

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")


def storms(rows, seed):
    """Rain comes in half of the rows, and raises the chance of a flood from 0.2 to 0.7."""
    rng = np.random.default_rng(seed)
    rain = rng.random(rows) < 0.5
    labels = pd.DataFrame({"rain": rain, "flood": rng.random(rows) < 0.2 + 0.5 * rain}).astype(int)
    X = pd.DataFrame(rng.normal(size=(rows, 3)) + 3 * labels.assign(rest=0).to_numpy(), columns=list("xyz"))
    return X, labels


def risk(X):
    return expit(0.6 * X["x"] + 0.5 * X["y"] + 0.8 * X["z"] - 2).to_numpy()


@pytest.mark.parametrize("share", [0.5, 0.6, 0.9])
@pytest.mark.usefixtures("short_network")
def test_labels_on_most_rows_chosen_by_score(share):
    X, labels = storms(400, 0)
    alerts = labels[risk(X) > np.quantile(risk(X), 1 - share)]
    scm = wb.ConceptSCM(risk, [], n_bootstraps=3, random_state=0).fit(X, alerts)
    assert any("chosen by their score" in note for note in scm.notes_)
    assert (scm.transform(X) == labels).to_numpy().mean() > 0.88


@pytest.mark.parametrize("method", ["pc", "ges", "lingam", "notears"])
def test_a_concept_given_twice_keeps_its_edges(method):
    labels = storms(1000, 0)[1]
    labels["dry"] = (1 - labels["rain"]).where(labels.index < 900)
    with pytest.warns(wb.WhyboxWarning, match="'dry' repeats 'rain'|'rain' repeats 'dry'"):
        graph = wb.learn_graph(labels, method, n_bootstraps=2, random_state=0)
    assert (
        len(graph.edges) == 2 and graph.degree["flood"] == 1 and graph.to_undirected().has_edge("rain", "dry")
    )


def test_intervals_hold_the_truth_about_nine_times_in_ten():
    # The score is expit(rain + 2 flood - 1.5), and rain floods 5 in 8 of the dry rows without a flood.
    low, middle, high = expit([-1.5, -0.5, 1.5])
    truth = [0.3 * middle + 0.7 * high - 0.8 * low - 0.2 * expit(0.5), 3 / 8 * middle + 5 / 8 * high]
    bounds = []
    for seed in range(60):
        rows = storms(600, seed)[1].assign(wind=np.random.default_rng(seed).random(600))
        scored = expit(rows["rain"] + 2 * rows["flood"] - 1.5)
        scm = wb.ConceptSCM(graph=[("rain", "flood")], random_state=seed)
        scm.fit(rows[:300], ["rain", "flood"], scores=scored[:300])
        X, scores = rows[300:], scored[300:]
        mean, own = (
            scm.effects(rows[part], scores=scored[part])
            .query("concept == 'rain' and kind == 'total'")
            .iloc[-1]
            for part in (slice(300, None), slice(300))
        )
        calm = X.index[X["rain"] + X["flood"] == 0][:1]
        row = scm.what_if(X.loc[calm], {"rain": 1}, scores=scores[calm])
        bounds.append([[own[end], mean[end], getattr(row, end)[0, 1]] for end in ("lower", "upper")])
    (lower, upper), truth = np.moveaxis(bounds, 1, 0), [truth[0], *truth]
    assert ((lower <= truth) & (truth <= upper)).mean(axis=0).min() > 0.8
    # Half as wide, they must miss often: wide intervals would pass the first check, and say nothing.
    assert (np.abs((lower + upper) / 2 - truth) <= (upper - lower) / 4).mean(axis=0).max() < 0.8
