"""The record holds the model's own answers, and a result is its weighted mean."""

import numpy as np
import polars as pl
import pytest
from truth.households import claims, fit, households

import whybox as wb

X = households()
GRAPH = [("old", "damp"), ("big", "damp")]


@pytest.fixture(scope="module")
def scm():
    return fit(graph=GRAPH, constraints=wb.Constraints(may_change=["rooms", "distance"]))


def test_each_what_if_is_the_weighted_mean_of_its_edits(scm):
    explanations = scm.explain(X[:40])
    edits = explanations.edits
    np.testing.assert_allclose(edits.scores[:, 1], claims(edits.inputs))
    lines = edits.to_frame().assign(score=edits.scores[:, 1])
    means = (lines.weight * lines.score).groupby([lines.row, lines.concept.astype(str)]).sum()
    answers = explanations.to_frame().set_index(["row", "concept"])
    np.testing.assert_allclose(means[answers.index], answers.after)
    assert answers.mean_of.max() == 2 and (lines.weight == 0).sum() < len(lines) / 10
    assert set(explanations[3].edits.to_frame().row) == {3}


def test_what_ifs_and_recourse_have_it_too(scm):
    for result in (scm.what_if(X[:30], {"big": 1, "remote": 0}), scm.recourse(X[:30], to=0)):
        assert len(result.edits) > 3 and result.edits.to_frame().achieved.all()
        np.testing.assert_allclose(result.edits.scores[:, 1], claims(result.edits.inputs))
    assert result.edits.inputs.equals(result.inputs[result.found & result.needed])


def test_it_is_in_the_users_type_and_empty_without_the_model(scm):
    frame = pl.DataFrame(X.to_dict("list"))
    edits = fit(lambda rows: claims(rows.to_pandas()), frame, graph=GRAPH).explain(frame[:40]).edits
    assert isinstance(edits.inputs, pl.DataFrame) and len(edits.inputs) == len(edits.scores)
    alone = wb.ConceptSCM.from_state(scm.to_state()).explain(X[:5]).edits
    assert len(alone) == len(alone.inputs) == len(alone.to_frame()) == 0


def test_a_removal_stands_beside_its_control():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(["cold", "soup", "came", "late", "with", "bread"], 4)) for _ in range(120)]

    def model(texts):
        return np.array([0.9 if "late" in each else 0.2 for each in texts])

    def letters(texts):
        return np.array([[each.count(letter) + 0.1 for letter in "abcdelstw"] for each in texts])

    finder = wb.ConceptDiscovery(model, encoder=letters, verbose=False, random_state=0).fit(texts)
    for edits in (finder.decisive(texts[:20]).edits, finder.explain(texts[:20]).edits):
        assert set(edits.to_frame().kind) == {"edit", "control"}
        np.testing.assert_allclose(edits.scores[:, 1], model(edits.inputs))


def test_it_stays_when_the_caller_changes_the_inputs(scm):
    rows = households(5)
    edits = scm.explain(rows).edits
    rows.loc[:, "distance"] = 500.0
    np.testing.assert_allclose(edits.scores[:, 1], claims(edits.inputs))
