"""Answers against a planted world's truth, and against the model itself."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import whybox as wb
from benchmarks.scm.worlds import retested

pytestmark = pytest.mark.usefixtures("short_network")


def total(effects, kind="total"):
    return effects[(effects["kind"] == kind) & (effects["class"] == 1)].set_index("concept")


@pytest.fixture(scope="module")
def few(world, scm):
    """The world with fewer test rows, and the default's what-if error on them."""
    smaller = retested(world, 150, random_state=0)
    return smaller, wb.evaluate(scm, smaller)["what_if_error"]


def test_what_ifs_are_near_the_truth_on_the_black_box_and_on_the_surrogate(world, scm, logged):
    on_box, on_scores = (
        wb.evaluate(scm, world, labels=True),
        wb.evaluate(logged, world, labels=True, scores=True),
    )
    assert on_box["what_if_error"] < 0.33 and on_box["mean_effect_error"] < 0.01
    assert on_box["what_if_error"] < on_scores["what_if_error"] < 0.5
    assert on_box["decoy_attribution"] == 0 and on_scores["decoy_attribution"] < 0.01


def test_evaluate_scores_the_truth_0_and_no_change_1(world):
    class Method:
        def __init__(self, answer):
            self.what_if = lambda X, changes: answer(changes)

        def transform(self, X):
            return world.concepts_test

    assert wb.evaluate(Method(world.true_what_if), world)["what_if_error"] == 0
    assert wb.evaluate(Method(lambda _: world.scores_test[:, 1]), world)["what_if_error"] == pytest.approx(1)
    with pytest.raises(wb.WhyboxError, match="shape"):
        wb.evaluate(Method(lambda _: np.zeros(3)), world)
    with pytest.raises(wb.WhyboxError, match="Expected a world"):
        wb.evaluate(Method(world.true_what_if), "confounded")


def test_the_edited_rows_are_what_the_model_was_asked(world, scm):
    answer = scm.what_if(world.X_test, {"e": 1})
    np.testing.assert_allclose(world.model.predict_proba(answer.inputs), answer.after, atol=1e-12)
    assert (answer.inputs != world.X_test).any().sum() == 4
    assert np.array_equal(answer.achieved, scm.transform(answer.inputs)["e"] == 1)


def test_the_surrogate_keeps_the_remainder_and_says_what_it_is(world, logged):
    X, labels = world.X_test, world.concepts_test
    answer = logged.what_if(X, {"e": 1}, concepts=labels, scores=world.scores_test)
    g = [logit(logged.predict_proba(X, concepts=each)[:, 1]) for each in (labels, labels.assign(e=1))]
    np.testing.assert_allclose(
        answer.after[:, 1], expit(logit(world.scores_test[:, 1]) + g[1] - g[0]), atol=1e-9
    )
    assert answer.measured_on == "surrogate" and answer.inputs is None
    assert "not on the black box" in str(logged.explain(X[:1], scores=world.scores_test[:1])[0])


def test_effects_are_the_means_of_what_ifs(world, scm):
    X = world.X_test
    effects = scm.effects(X)
    ends = [scm.what_if(X, {"b": value}).after[:, 1].mean() for value in (0, 1)]
    assert total(effects)["effect"]["b"] == pytest.approx(ends[1] - ends[0])
    assert total(effects)["effect"]["b"] > total(effects, "direct")["upper"]["b"]
    assert total(effects)["effect"]["d"] == pytest.approx(total(effects, "direct")["effect"]["d"])
    crossing = [np.mean(scm.what_if(X, {"e": value}).after[:, 1] > 0.5) for value in (0, 1)]
    assert total(scm.effects(X, scale="threshold"))["effect"]["e"] == pytest.approx(crossing[1] - crossing[0])
    odds = [logit(scm.what_if(X, {"e": value}).after[:, 1]).mean() for value in (0, 1)]
    assert total(scm.effects(X, scale="log-odds"))["effect"]["e"] == pytest.approx(odds[1] - odds[0])


def test_an_attribution_is_the_sum_of_both_what_ifs(world, scm):
    X = world.X_test[:50]
    moves = [np.abs((each := scm.what_if(X, {"a": value})).after - each.before)[:, 1] for value in (0, 1)]
    np.testing.assert_allclose(scm.attributions(X)["a"], sum(moves))


def test_paths_follow_the_graph(world, scm):
    frame = scm.explain(world.X_test).to_frame()
    for path in frame["path"].unique():
        steps = path.split(" → ")
        assert all(scm.graph_.has_edge(*edge) for edge in pairwise(steps))
    assert "b → d → score" in set(frame["path"]) and set(frame.query("concept == 'e'")["path"]) == {
        "e → score"
    }


def test_fewest_changes_equal_a_search_of_every_set(world, scm):
    X, free = world.X_test[:32], ["b", "c", "d", "e"]
    explained = scm.explain(X, threshold=0.6, immutable=["a", "decoy"])
    held, fewest = scm.transform(X), np.full(len(X), 9)
    for size in (4, 3, 2, 1):
        for names in combinations(free, size):
            for values, rows in held.groupby(list(names)).indices.items():
                changes = dict(zip(names, 1 - np.atleast_1d(values), strict=True))
                crossed = (scm.what_if(X.iloc[rows], changes).after[:, 1] >= 0.6) != explained.decision[rows]
                fewest[rows[crossed]] = size
    found = [each.fewest_changes for each in explained]
    assert [len(each.changes) if each else 9 for each in found] == fewest.tolist()
    assert fewest[fewest < 9].max() > 1 and all(set(each.changes) <= set(free) for each in found if each)


def test_equal_edits_are_asked_once_and_sentences_only_when_read(world, scm):
    def cost(work):
        before = scm.blackbox_.queries
        work()
        return scm.blackbox_.queries - before

    X = world.X_test[:100]
    assert cost(lambda: scm.what_if(X, {"decoy": 1})) == 100
    # b's branches differ in d and in the decoy, but no feature shows the decoy.
    assert cost(lambda: scm.what_if(X, {"b": 1})) <= 100 + 2 * np.sum(scm.transform(X)["b"] == 0)
    assert cost(lambda: scm.explain(X).to_frame()) < cost(lambda: scm.explain(X).to_json())


def test_an_edge_that_the_data_cannot_orient_widens_the_interval():
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=3000)
    X = pd.DataFrame({"a": a, "b": np.where(rng.random(3000) < 0.8, a, 1 - a)})
    scores = 0.1 + 0.6 * X["b"]
    learned = wb.ConceptSCM(graph="pc", random_state=0).fit(X, ["a", "b"], scores=scores)
    assert not learned.graph_.to_undirected().edges["a", "b"]["oriented"]
    either = total(learned.effects(X, scores=scores)).loc["a"]
    assert abs(either["effect"]) < 0.01 and either["lower"] < 0.01 and either["upper"] > 0.6 * 0.6 - 0.02
    given = total(
        wb.ConceptSCM(graph=[("a", "b")], random_state=0).fit(X, ["a", "b"], scores=scores).effects(X)
    )
    assert 0.3 < given["lower"]["a"] < 0.36 < given["upper"]["a"] < 0.42


def test_context_removes_a_covariate_s_confounding_and_is_never_edited():
    rng = np.random.default_rng(0)
    age = rng.normal(50, 10, 3000)
    grey = (age + rng.normal(0, 8, 3000) > 50).astype(int)
    X, labels = (
        pd.DataFrame({"age": age, "hair": grey + rng.normal(0, 0.3, 3000)}),
        pd.DataFrame({"grey": grey}),
    )

    def model(X):
        return expit((X["age"].to_numpy() - 50) / 10)

    blind = wb.ConceptSCM(model, [], random_state=0).fit(X, labels)
    adjusted = wb.ConceptSCM(model, [], context="age", random_state=0).fit(X, labels)
    assert total(blind.effects(X))["effect"]["grey"] > 0.15
    assert total(adjusted.effects(X))["effect"]["grey"] == 0
    without_model = wb.ConceptSCM.from_state(adjusted.to_state())
    assert abs(total(without_model.effects(X, scores=model(X)))["effect"]["grey"]) < 0.01


def test_an_edit_that_fails_is_marked_and_gets_no_narrow_interval():
    class Idle:
        def edit(self, X, current, wanted):
            return X

    labels = pd.DataFrame({"on": np.arange(400) % 2})
    X = labels.to_numpy() + np.random.default_rng(0).normal(0, 0.05, (400, 1))
    scm = wb.ConceptSCM(lambda X: 0.2 + 0.5 * (X[:, 0] > 0.5), [], editor=Idle(), random_state=0).fit(
        X, labels
    )
    answer, effect = scm.what_if(X[::2], {"on": 1}), total(scm.effects(X)).loc["on"]
    assert not answer.achieved.any() and answer.upper[:, 1] == pytest.approx(0.7, abs=0.01)
    assert np.isnan(effect["effect"]) and effect["inputs"] == 0
    assert "No edit could change on." in scm.explain(X[:1])[0].sentence
    assert "no edit could set it" in wb.report(scm, X).to_html()
    assert "edits-missed" in [each.code for each in wb.audit(scm, X).findings]


def test_labels_on_alerts_are_noticed_and_corrected(world):
    alerts = world.concepts.iloc[np.argsort(-world.scores[:, 1])[:500]]
    with pytest.warns(wb.WhyboxWarning) as caught:
        scm = wb.ConceptSCM(world.model, "pc", n_bootstraps=3, random_state=0).fit(world.X, alerts)
    assert any("graph is learned from filled-in" in str(each.message) for each in caught)
    assert "labels-on-alerts" in [each.code for each in wb.audit(scm, world.X_test).findings]
    names = ["a", "b", "c", "e"]
    assert np.mean(scm.transform(world.X_test)[names] == world.concepts_test[names]) > 0.9


@pytest.mark.parametrize("name", ["categorical", "many classes"])
def test_categories_and_many_classes(name):
    world = wb.samples.planted(name, n_rows=2000, n_test=200, random_state=1)
    scm = wb.ConceptSCM(world.model, world.graph, n_bootstraps=3, random_state=0).fit(world.X, world.concepts)
    errors = wb.evaluate(scm, world, labels=True)
    assert errors["what_if_error"] < 0.55 and errors["mean_effect_error"] < 0.015
    assert scm.what_if(world.X_test, {"b": 1}).inputs.dtypes.equals(world.X.dtypes)


@pytest.mark.parametrize("mechanism", ["global", "local"])
def test_the_published_variants_imitate_the_score_and_miss_its_what_ifs(few, mechanism, monkeypatch):
    monkeypatch.setattr("whybox.causal.published.training.STEPS", 200)
    world, default_error = few
    published = wb.ConceptSCM(world.model, world.graph, mechanism=mechanism, independence=0.1, random_state=0)
    published.fit(world.X, world.concepts)
    assert np.abs(published.predict_proba(world.X_test) - world.scores_test).mean() < 0.08
    errors = wb.evaluate(published, world)
    assert errors["concept_accuracy"] > 0.88
    assert errors["what_if_error"] > 1.5 * default_error
    moves = [
        np.abs((each := published.what_if(world.X_test, {"a": v})).after - each.before)[:, 1] for v in (0, 1)
    ]
    np.testing.assert_allclose(published.attributions(world.X_test)["a"], sum(moves))
    again = wb.ConceptSCM.from_state(published.to_state(), world.model)
    assert str(again.explain(world.X_test[:3])) == str(published.explain(world.X_test[:3]))
