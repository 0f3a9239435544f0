import numpy as np
import pandas as pd
import pytest
from advice.planted import CONCEPTS, NAMES, X, fit, odds, risk, square
from pandas.testing import assert_frame_equal
from scipy.special import expit, softmax

import whybox as wb
from whybox.explainer.reasons import principal_reasons

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
S = square()


def just_accepted(table, logits):
    return table[logits < 0].iloc[np.argsort(-logits[logits < 0])[: (logits < 0).sum() // 10]]


def test_an_effect_is_the_shortfall_from_those_only_just_accepted(lender):
    reasons, peers = lender.reasons(X, against="declined", top=6), just_accepted(X, odds(X))
    assert (risk(X.loc[reasons.row]) > 0.5).all() and reasons.row.nunique() > 0.95 * (risk(X) > 0.5).sum()
    assert (reasons.groupby("row").effect.diff().dropna() <= 1e-7).all()
    assert (reasons["rank"] == reasons.groupby("row").cumcount() + 1).all()
    assert not reasons.duplicated(["row", "concept"]).any()
    for name, own in reasons.groupby("concept"):
        has = X.loc[own.row].eval(CONCEPTS[name].rule).to_numpy()
        assert ((own.reason == CONCEPTS[name].reason) == has).all() and (own.value == has).all()
    own, shortfall = reasons[reasons.concept == "arrears"], 2.5 * (peers.arrears == "no").mean()
    assert np.allclose(own.effect, risk(X.loc[own.row]) - expit(odds(X.loc[own.row]) - shortfall))
    assert_frame_equal(lender.reasons(X, "declined", 2), reasons[reasons["rank"] <= 2].reset_index(drop=True))


def test_the_first_reason_is_the_largest_shortfall_also_within_a_level():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 3)).round(2), columns=list("abc"))
    parts = pd.DataFrame({"a": table.a, "b": -1.5 * np.tanh(table.b), "c": table.c.clip(lower=0) - 1})
    levels = {name: wb.Concept(levels={"low": f"{name} < -2", "high": "else"}) for name in "abc"}

    def model(rows):
        return expit(rows.a - 1.5 * np.tanh(rows.b) + rows.c.clip(lower=0) - 1)

    first = fit(model, levels, table, constraints=None).reasons(table, 1, top=1).set_index("row")
    peers = just_accepted(table, parts.sum(axis=1).to_numpy())
    assert (
        first.concept == (parts - parts.loc[peers.index].mean()).idxmax(axis=1)[first.index]
    ).mean() > 0.96
    form = r"(\w) is (\S+), (higher|lower) than for most who were only just rated 0 \((\S+) to (\S+)\)"
    told = first.reason.str.replace("−", "-").str.extract(form).dropna()
    assert len(told) > 0.9 * len(first)
    for row, (name, own, way, low, high) in told.iterrows():
        assert float(own) == table[name][row] and (way == "lower") == (name == "b") == (
            float(own) < float(low)
        )
        assert peers[name].between(float(low), float(high)).mean() > 0.5


def test_a_ratio_is_compared_as_a_ratio_and_of_several_columns_the_one_that_counts_is_named():
    table = S + 20
    concepts = {"ratio": wb.Concept("a / b > 3", change=["a"]), "group": wb.Concept(change=["c", "d"])}
    scm = fit(
        lambda r: expit(r.a / r.b + r.c / 50 - 3), concepts, table.assign(d=S.a[::-1].array), constraints=None
    )
    row = pd.DataFrame({"a": [100], "b": [50], "c": [120], "d": [0]})
    found = scm.reasons(row, 1).set_index("concept").reason
    assert found["ratio"].startswith("a (100) divided by b (50) is 2, higher than for most")
    assert found["group"].startswith("c is 120, higher") and "; " not in found["group"]


def test_a_concept_moves_a_column_that_it_shares_only_to_reach_another_level():
    scm = fit(lambda rows: expit(8 * (rows.share - 0.8)).to_numpy())
    reasons = scm.reasons(X, against=1)
    blamed = X.loc[reasons.row[reasons.concept == "high instalments"]]
    assert len(blamed) and (blamed.loan / X.months.max() / blamed.income > 0.15).all()


def test_an_empty_cell_is_told_as_one_and_a_near_copy_follows_a_lent_column():
    table = S.assign(b=S.b.where(S.index % 10 > 0), c=0.7 * S.a + S.c / 500)
    scm = fit(
        lambda rows: expit(rows.c / 7 + 4 * rows.b.isna() - 6),
        {"high": "a > 50", "gap": "b.isna()"},
        table,
        constraints=None,
    )
    first = scm.reasons(pd.DataFrame({"a": [50], "b": [np.nan], "c": [35.0]}), 1).reason
    assert first[0].startswith("There is no entry for b, while for most who were only just rated 0 it is ")
    second = scm.reasons(pd.DataFrame({"a": [90], "b": [5.0], "c": [63.0]}), 1)
    assert second.reason[0].startswith("a is 90, higher") and second.effect[0] > 0.4


def test_one_row_s_reasons_take_two_calls_beside_its_own():
    calls = []
    scm = fit(lambda rows: calls.append(len(rows)) or risk(rows))
    engine = scm._engine(X[risk(X) > 0.8][:1])
    calls.clear()
    assert principal_reasons(scm._fit, engine, np.arange(1), 1, 4).found[0] and len(calls) == 2


def test_two_rules_on_one_column_give_one_reason():
    concepts = {"low": "a < 20", "high": wb.Concept("a > 80", reason="Is high")}
    reasons = fit(lambda rows: expit(rows.a / 10 - 6), concepts, S, constraints=None).reasons(S, 1)
    assert reasons.row.is_unique and ((reasons.reason == "Is high") == (S.a[reasons.row] > 80).array).all()


def test_a_text_s_lack_is_told_against_the_accepted_too():
    texts = ["thanks for the parcel", "the parcel", "the parcel is broken", "thanks but it is broken"] * 20

    def model(texts):
        return [0.6 - 0.3 * ("thanks" in each) + 0.3 * ("broken" in each) for each in texts]

    scm = fit(model, {"polite": ["thanks"], "damage": ["broken"]}, texts, constraints=None)
    assert scm.reasons(texts[1:2], 1).reason.tolist() == [
        "“polite” is absent, while for most who were only just rated 0 it is present"
    ]


def test_another_threshold_than_the_fit_s_has_no_peers_and_says_so():
    scm = fit(lambda rows: rows.a / 100, {"high": "a > 50"}, S, constraints=None).set_params(threshold=0.8)
    with pytest.warns(wb.WhyboxWarning, match="threshold is not the fit's"):
        assert set(scm.reasons(S, 1).reason) == {"high"}


def test_a_run_holds_no_row_of_its_peers_whole(lender):
    cohorts = lender._fit.baseline.accepted[1].cohorts
    kept = pd.concat([each.table for each in cohorts], axis=1).T.groupby(level=0).first().T
    assert {"years", "savings", "loan"} <= set(kept) and "age" not in kept
    assert len(kept.merge(X.astype(object), on=["years", "savings", "loan"])) < len(kept) / 10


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
    said = set(
        zip(
            reasons.concept,
            reasons.value,
            reasons.reason.str[:6].str.split(r"(?<=^\w) is ").str[0],
            strict=True,
        )
    )
    assert (
        said >= {("bad", 1, "Is bad"), ("good", 0, "b")}
        and not {("bad", 0, "a"), ("good", 0, "Is goo")} & said
    )


def test_what_the_concepts_leave_is_stated_and_warned_of():
    scm = fit(
        lambda rows: 0.2 + (0.5 + 0.1 * (rows.a > 50)) * (rows.c > 50),
        {"high": "a > 50"},
        S,
        constraints=None,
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
    assert all(
        e.reason.startswith(f"job is “{table.job[e.row]}”, while for most") for e in reasons.itertuples()
    )
    rows = table.loc[reasons.row]
    assert set(reasons.value) == {"casual", "none"}
    best = model(rows)[:, 2] - model(rows.assign(job="fixed"))[:, 2]  # most peers have that job, but not all
    assert ((0.8 * best < reasons.effect) & (reasons.effect < best + 1e-9)).all()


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
    peers = just_accepted(S, 59_999 - box.model(S).to_numpy())
    assert np.allclose(scm.reasons(S, against="low").effect, 30_000 * (peers.b > 50).mean(), rtol=0.15)
    row = pd.DataFrame({"a": [12], "b": [5], "c": [5]})
    assert scm.recourse(row, to="high").sentences[0].startswith("With a 62 (not 12), the answer is high: ")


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


def test_a_rounded_figure_is_never_given_as_a_whole_number():
    table = pd.DataFrame({"ratio": np.random.default_rng(0).uniform(0, 5, 600)})
    scm = fit(lambda rows: expit(rows.ratio - 3), {"high": "ratio > 3.5"}, table, constraints=None)
    said = scm.reasons(pd.DataFrame({"ratio": [1421 / 355, 4.0, 14 / 3]}), 1).reason
    assert list(said.str.extract(r"ratio is ([\d.]+),")[0]) == ["4.003", "4", "4.67"]
