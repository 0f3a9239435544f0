"""A run that is opened with another model answers for that one, or stops."""

import warnings

import numpy as np
import pytest
from truth.households import RULES, claims, effect, fit, households

import whybox as wb

X = households()


def retrained(rows):
    return claims(rows.assign(damp=np.where(rows.damp == "yes", "no", "yes")))


def reopened(explainer, model, folder):
    wb.save(explainer, folder / "run.whybox")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return wb.load(folder / "run.whybox", model), bool(caught)


@pytest.fixture(scope="module")
def scm():
    return fit(graph=[("old", "damp")])


def test_what_is_measured_holds_and_what_was_learned_is_withheld(scm, tmp_path):
    other, warned = reopened(scm, retrained, tmp_path)
    afresh = fit(retrained, graph=[("old", "damp")])
    assert warned and effect(other, X, "damp").effect == pytest.approx(effect(afresh, X, "damp").effect)
    np.testing.assert_allclose(other.explain(X[:20]).after, afresh.explain(X[:20]).after)
    assert all(each.unexplained is None and "unexplained" not in str(each) for each in other.explain(X[:20]))
    assert other.flows_.isna().all() and np.isnan(other.completeness_)
    for ask in (lambda: other.reasons(X, 1), lambda: other.predict_proba(X), lambda: wb.report(other, X)):
        with pytest.raises(wb.WhyboxError, match="fit again"):
            ask()
    again, warned = reopened(other, claims, tmp_path)
    assert not warned and again.flows_.equals(scm.flows_)


def test_a_discovery_stops_too(tmp_path):
    finder = wb.ConceptDiscovery(claims, 2, verbose=False, random_state=0).fit(X)
    with pytest.raises(wb.WhyboxError, match="fit again"):
        wb.audit(reopened(finder, retrained, tmp_path)[0], X)


def test_a_change_for_a_rare_concept_alone_is_noticed(tmp_path):
    scm = fit(concepts=RULES | {"ancient": "built < 1883"})
    assert reopened(scm, lambda rows: claims(rows) * np.where(rows.built < 1883, 0.5, 1), tmp_path)[1]


def test_a_fit_on_logged_scores_knows_their_model(tmp_path):
    logged = wb.ConceptSCM(n_bootstraps=3, random_state=0).fit(X, RULES, scores=claims(X).round(2))
    assert [reopened(logged, each, tmp_path)[1] for each in (claims, retrained)] == [False, True]


@pytest.mark.parametrize("labels", [False, True], ids=["scores", "sampled labels"])
def test_a_noisy_model_is_known_by_its_own_spread(labels, tmp_path):
    def noisy(model, rng):
        if labels:
            return lambda rows: (rng.random(len(rows)) < np.where(model(rows) > 0.5, 0.95, 0.05)) * 1
        return lambda rows: (model(rows) + rng.normal(0, 0.03, len(rows))).clip(0, 1)

    rng = np.random.default_rng(0)
    scm = fit(noisy(claims, rng), X[:300])
    assert not any(reopened(scm, noisy(claims, rng), tmp_path)[1] for _ in range(10))
    assert reopened(scm, noisy(retrained, rng), tmp_path)[1]


def test_so_is_a_model_that_became_noisy_or_one_of_a_rare_event(scm, tmp_path):
    rng = np.random.default_rng(0)

    def blind(rows):
        return (claims(rows.assign(damp="no")) + rng.normal(0, 0.1, len(rows))).clip(0, 1)

    assert reopened(scm, blind, tmp_path)[1]
    rare = fit(lambda rows: claims(rows) / 5000)
    assert [reopened(rare, lambda rows, m=m: m(rows) / 5000, tmp_path)[1] for m in (claims, retrained)] == [
        False,
        True,
    ]


def test_a_model_that_is_trained_again_in_place_stops_the_reasons():
    models = [claims]
    scm = fit(lambda rows: models[-1](rows))
    assert "damp" in set(scm.reasons(X, 1).concept)
    models.append(retrained)
    with pytest.raises(wb.WhyboxError, match="fit again"):
        scm.reasons(X, 1)


def test_logged_scores_of_another_model_stop_it_and_a_selection_of_its_own_does_not():
    logged = wb.ConceptSCM(n_bootstraps=3, random_state=0).fit(X, RULES, scores=claims(X))
    fresh = households(seed=1)
    for rows in (fresh, fresh[claims(fresh) > 0.75], fresh[claims(fresh) < 0.3], fresh[fresh.rooms > 6]):
        assert len(logged.effects(rows, scores=claims(rows)))
    for other in (retrained(fresh), 1 - claims(fresh), claims(fresh.assign(damp="no"))):
        with pytest.raises(wb.WhyboxError, match="another model's"):
            logged.effects(fresh, scores=other)


@pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
def test_noise_is_neither_a_reason_nor_advice():
    rng = np.random.default_rng(0)

    def noisy(rows):
        return (claims(rows) + rng.normal(0, 0.05, len(rows))).clip(0, 1)

    scm = fit(noisy, constraints=wb.Constraints(may_change=["distance", "damp", "built"]))
    listed = scm.reasons(X, 1).concept.value_counts()
    assert listed["damp"] > 300 and listed.get("old", 0) <= 3
    advice = scm.recourse(X[claims(X) > 0.6][:60], to=0)
    assert advice.found.mean() > 0.8 and (claims(advice.inputs[advice.found]) < 0.47).mean() > 0.9
