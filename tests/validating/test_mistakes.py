"""Blame against planted truths."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from product import pages
from validating.applicants import RULES, applicants, drawn, explained, in_units, overconfident, risk

import whybox as wb

X = applicants(6000, 1)
HARD = X["abroad"].to_numpy() == 1
FAULTY = partial(risk, arrears=0.3)


def test_a_reliance_that_outcomes_do_not_bear_out_is_blamed_and_priced():
    found = explained(FAULTY).mistakes(X, drawn(risk(X), 0))
    first = found.iloc[0]
    assert found["concept"][found["blamed"]].tolist() == ["arrears"]
    assert first["effect"] == pytest.approx(0.3) and first["lower"] < 0.1 < first["upper"] < 0.15
    assert first["cost"] == pytest.approx(0.2**2 * 0.3 * 0.7, rel=0.25)
    assert "the model adds 0.30" in found.attrs["finding"][0]


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_a_slice_with_noisy_outcomes_is_where_it_errs_and_not_why(seed):
    y = drawn(np.where(HARD, 0.5, risk(X)), seed)
    found = explained(lambda rows: np.where(rows["abroad"], 0.5, FAULTY(rows))).mistakes(X, y)
    assert found["concept"][found["blamed"]].tolist() == ["arrears"]
    assert "abroad" in [each["slice"] for each in found.attrs["slices"]]


@pytest.mark.parametrize("model", [risk, overconfident, lambda rows: 1 * (risk(rows) > 0.5)])
def test_a_model_that_ranks_rightly_has_nothing_blamed(model):
    found = explained(model).mistakes(X, drawn(risk(X), 0))
    assert not found[["blamed", "underused"]].any(axis=None) and found.attrs["finding"][0].startswith(
        "No concept"
    )


def test_general_overconfidence_does_not_hide_a_wrong_reliance():
    found = explained(lambda rows: overconfident(rows) + 0.15 * rows["abroad"]).mistakes(X, drawn(risk(X), 0))
    assert found["concept"][found["blamed"]].tolist() == ["abroad"]


def test_a_concept_that_the_model_overlooks_is_underused_and_comes_after_one_that_is_blamed():
    found = explained(FAULTY).mistakes(X, drawn(risk(X, abroad=0.3), 0))
    first, second = found[:2].itertuples()
    assert (first.concept, first.blamed, second.concept, second.blamed) == ("arrears", True, "abroad", False)
    assert second.underused and second.effect == 0 and second.lower < 0.3 < second.upper


def test_slices_of_an_even_loss_are_not_confirmed():
    scm, rng = in_units(risk, 100), np.random.default_rng(0)
    found = [scm.mistakes(X[:600], 100 * risk(X[:600]) + rng.normal(size=600)) for _ in range(10)]
    assert sum(bool(each.attrs["slices"]) for each in found) <= 1


def test_a_quantity_is_blamed_in_its_own_unit():
    y = 1000 * risk(X) + np.random.default_rng(0).normal(0, 100, len(X))
    first = in_units(FAULTY, 1000).mistakes(X, y).iloc[0]
    assert first["concept"] == "arrears"
    assert (first["effect"], first["supported"]) == pytest.approx((300, 100), abs=10)


@pytest.mark.parametrize("kind", ["probabilities", "multilabel"])
def test_the_class_or_label_that_is_wrong_is_named(kind):
    def chances(rows, wrong=0.0):
        first, last = risk(rows), 0.1 + wrong * rows["abroad"].to_numpy()
        return np.column_stack([first, 1 - first - last if kind == "probabilities" else first, last])

    draws, names = np.random.default_rng(0).random((len(X), 3)), np.array(["late", "paid", "fraud"])
    y = names[(draws[:, :1] > chances(X).cumsum(axis=1)[:, :2]).sum(axis=1)]
    y = y if kind == "probabilities" else pd.DataFrame(1 * (draws < chances(X)), columns=names).iloc[:, ::-1]
    box = wb.BlackBox(partial(chances, wrong=0.2), classes=names.tolist(), output_kind=kind)
    first = explained(box).mistakes(X, y).iloc[0]
    assert first["concept"] == "abroad" and first["blamed"] and first["class"] != "late"
    assert abs(first["effect"]) == pytest.approx(0.2) and abs(first["supported"]) < 0.04


def test_logged_scores_and_discovered_concepts_lead_to_the_same_cause():
    y = drawn(risk(X), 0)
    logged = wb.ConceptSCM(None, n_bootstraps=3, random_state=0).fit(X, RULES, scores=FAULTY(X))
    first = logged.mistakes(X, y, scores=FAULTY(X)).iloc[0]
    assert (first["concept"], first["blamed"], first["measured_on"]) == ("arrears", True, "surrogate")
    found = wb.ConceptDiscovery(FAULTY, random_state=0, verbose=False).fit(X[:800]).mistakes(X, y)
    assert found["blamed"].sum() == 1 and "arrears" in found["sentence"][0]


def test_colour_is_blamed_only_where_it_misleads():
    pictures, red = pages.squares(80, 0), np.arange(80) % 2
    scm = wb.ConceptSCM(pages.redness, n_bootstraps=3, random_state=0).fit(pictures, ["colour", "mirror"])
    first = scm.mistakes(pictures, np.arange(80) // 2 % 2).iloc[0]
    assert (first["concept"], first["blamed"], first["inputs"]) == ("colour", True, 40)
    assert first["effect"] > 0.9 and first["lower"] < 0 < first["upper"]
    assert not scm.mistakes(pictures, red)["blamed"].any()


def test_outcomes_are_matched_by_index_and_bad_ones_refused():
    scm, y = explained(FAULTY), pd.Series(drawn(risk(X), 0))
    pd.testing.assert_frame_equal(scm.mistakes(X, y[::-1]), scm.mistakes(X, y))
    for bad in (y[:10].to_numpy(), y + 5, y.mask(y.index < 3)):
        with pytest.raises(wb.WhyboxError):
            scm.mistakes(X, bad)
