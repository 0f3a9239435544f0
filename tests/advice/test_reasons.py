import numpy as np
import pandas as pd
import pytest
from advice.planted import CONCEPTS, NAMES, X, fit, odds, risk, square
from pandas.testing import assert_frame_equal
from scipy.special import expit, softmax

import whybox as wb

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
S = square()


def test_reasons_are_traits_of_declined_people_ranked_by_what_the_model_says(lender):
    reasons = lender.reasons(X, against="declined", top=6)
    assert (risk(X.loc[reasons.row]) > 0.5).all() and reasons.row.nunique() > 0.95 * (risk(X) > 0.5).sum()
    assert (reasons.groupby("row").effect.diff().dropna() <= 1e-7).all()
    assert (reasons["rank"] == reasons.groupby("row").cumcount() + 1).all()
    for name, own in reasons.groupby("concept"):
        rows = X.loc[own.row]
        assert rows.eval(CONCEPTS[name].rule).all() and set(own.reason) == {CONCEPTS[name].reason}
        assert np.allclose(own.effect, risk(rows) - risk(lender.what_if(rows, {name: 0}).inputs))
    arrears = reasons[reasons.concept == "arrears"]
    assert np.allclose(arrears.effect, risk(X.loc[arrears.row]) - expit(odds(X.loc[arrears.row]) - 2.5))
    assert_frame_equal(lender.reasons(X, "declined", 2), reasons[reasons["rank"] <= 2].reset_index(drop=True))


def test_advice_depends_on_neither_seed_nor_learned_graph_nor_batch(lender):
    other, some = fit(graph="pc", random_state=1), X[40:0:-3]
    for ask in (
        lambda e, rows: e.reasons(rows, "declined"),
        lambda e, rows: e.recourse(rows, "approved").to_frame(),
    ):
        whole, part = (
            ask(lender, X[:80]),
            ask(other, some).sort_values("row", kind="stable", ignore_index=True),
        )
        assert len(part)
        assert_frame_equal(part, whole[whole.row.isin(some.index)].reset_index(drop=True))


def test_a_lack_is_a_reason_only_if_the_trait_is_good_and_never_takes_its_wording():
    def model(rows):
        quirk = np.where(rows.c > 90, -0.5, 2)  # for a few, the bad trait helps
        return expit(1 + quirk * (rows.a > 50) - 2 * (rows.b > 50))

    concepts = {"bad": wb.Concept("a > 50", reason="Is bad"), "good": wb.Concept("b > 50", reason="Is good")}
    reasons = fit(model, concepts, S, constraints=None).reasons(S, against=1)
    assert ((S.c > 90) & (S.a <= 50) & (model(S) > 0.5)).any()
    said = set(zip(reasons.concept, reasons.value, reasons.reason, strict=True))
    assert said == {("bad", 1, "Is bad"), ("good", 0, "Not the case: good")}


def test_what_the_concepts_leave_is_stated_and_warned_of():
    scm = fit(
        lambda rows: 0.2 + 0.1 * (rows.a > 50) + 0.5 * (rows.c > 50), {"high": "a > 50"}, S, constraints=None
    )
    with pytest.warns(wb.WhyboxWarning) as caught:
        reasons = scm.reasons(S, against=1, keep_empty=True).set_index("row")
    assert "have no reason" in str(caught[0].message) and "Much is unexplained" in str(caught[1].message)
    assert list(reasons.index) == list(S.index[S.c > 50])
    has = S.a[reasons.index] > 50
    assert (reasons["rank"] == has).all() and np.allclose(reasons.unexplained, np.where(has, 0.2 / 0.3, 1))


@pytest.mark.filterwarnings("error::whybox.WhyboxWarning")
def test_concepts_that_explain_everything_leave_nothing_and_no_warning():
    scm = fit(lambda rows: 0.1 + 0.2 * (rows.a > 50), {"high": "a > 50"}, S, constraints=None, threshold=0.25)
    reasons = scm.reasons(S, against=1)
    assert list(reasons.row) == list(S.index[S.a > 50]) and not reasons.unexplained.any()
    assert scm.reasons(S[S.a < 50], against=1).empty and scm.reasons(S[:0], against=1).empty


def test_a_labelled_concept_with_three_values_under_three_classes():
    table = S.assign(job=np.array(["fixed", "casual", "none"])[S.c % 3])

    def model(rows):
        bad = rows.job.map({"fixed": -2.0, "casual": 1.0, "none": 3.0}).to_numpy(float)
        return softmax(np.column_stack([0 * bad, rows.a / 100, bad]), axis=1)

    reasons = fit(model, ["job"], table, constraints=None).reasons(table, against=2)
    assert list(reasons.reason) == [f"job: {each}" for each in table.job[reasons.row]]
    rows = table.loc[reasons.row]
    assert set(reasons.value) == {"casual", "none"}
    assert np.allclose(reasons.effect, model(rows)[:, 2] - model(rows.assign(job="fixed"))[:, 2])


def test_from_logged_scores_the_surrogate_answers_and_there_is_no_recourse():
    scores = pd.DataFrame(np.column_stack([1 - risk(X), risk(X)]), columns=NAMES)
    scm = fit(None, CONCEPTS | {"old": "age > 50"}, scores=scores)
    reasons = scm.reasons(X, "declined", scores=scores)
    assert set(reasons.measured_on) == {"surrogate"} and "old" not in set(reasons.concept)
    assert (reasons[reasons.concept == "arrears"]["rank"] == 1).mean() > 0.8
    with pytest.raises(wb.WhyboxError, match="scores"):
        scm.reasons(X, "declined")
    with pytest.raises(wb.WhyboxError, match="Give the model"):
        scm.recourse(X, "approved", scores=scores)


def test_a_quantity_has_reasons_and_recourse_in_its_own_units():
    box = wb.BlackBox(lambda rows: 1000.0 * rows.a + 30_000 * (rows.b > 50), output_kind="quantity")
    scm = fit(
        box, {"small": "b <= 50"}, S, constraints=wb.Constraints(may_change=["a", "c"]), threshold=60_000
    )
    assert np.allclose(scm.reasons(S, against="low").effect, 30_000)
    row = pd.DataFrame({"a": [12], "b": [5], "c": [5]})
    assert scm.recourse(row, to="high").sentences[0].startswith("With a 60 (not 12), the answer is high: ")


def test_bad_arguments_are_named(lender):
    with pytest.raises(wb.WhyboxError, match="Did you mean 'declined'"):
        lender.reasons(X, against="decline")
    with pytest.raises(wb.WhyboxError, match="top"):
        lender.reasons(X, against="declined", top=0)


def test_logged_logits_give_the_reasons_that_probabilities_do():
    logits = (S.a - 50) / 20
    found = [
        fit(None, {"high": "a > 50"}, S, scores, constraints=None, output_kind=kind).reasons(
            S, 1, scores=scores
        )
        for scores, kind in ((logits, "logits"), (expit(logits), None))
    ]
    assert len(found[0])
    assert_frame_equal(*found)
