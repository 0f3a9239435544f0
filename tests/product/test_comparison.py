"""Two models side by side, and groups, against formulas that can be worked out by hand."""

import json

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from product import toys
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import whybox as wb
from whybox.domains.table.rules.induction import short_rule
from whybox.explainer.comparison import compared

RULES = {"a": "a == 1", "b": "b == 1", "c": "c == 1"}


def people(count, seed):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["f", "m"], count, p=[0.4, 0.6])
    rates = np.where(sex[:, None] == "f", [0.8, 0.5, 0.8], [0.2, 0.5, 0.2])
    table = pd.DataFrame((rng.random((count, 3)) < rates).astype(int), columns=list("abc"))
    return table.assign(x=rng.normal(size=count), sex=sex).set_axis(np.arange(count)[::-1] * 2)


def odds(X, b=1.0):
    assert list(X.columns) == list("abcx")
    return (2 * X["a"] + b * X["b"] + 0.5 * X["x"] - 1.5).to_numpy()


def model(X):
    return expit(odds(X))


def fitted(model, **settings):
    scm = wb.ConceptSCM(model, [], n_bootstraps=3, random_state=0, **settings)
    return scm.fit(people(400, 0).drop(columns="sex"), RULES)


@pytest.fixture(scope="module")
def ruled():
    return fitted(wb.BlackBox(model, classes=["good", "bad"]))


@pytest.fixture(scope="module")
def X():
    return people(500, 1)


def test_two_formulas_differ_in_the_one_concept_that_they_weigh_differently(ruled, X):
    found = compared(ruled, lambda X: expit(odds(X, b=-0.5)), X, "log-odds")
    assert " ".join(found.effects) == "concept value class effect other difference lower upper inputs"
    bad = found.effects[found.effects["class"] == "bad"]
    np.testing.assert_allclose(bad[["effect", "other"]], [[2, 2], [1, -0.5], [0, 0]], atol=1e-9)
    assert (
        bad.concept[(bad.lower > 0) | (bad.upper < 0)].tolist() == found.differing.concept.tolist() == ["b"]
    )
    assert set(found.cases.concept) == {"b"}
    assert found.agreement == np.mean((odds(X[list("abcx")]) > 0) == (odds(X[list("abcx")], -0.5) > 0))


def test_the_interval_is_paired_and_the_cases_are_the_largest_differences(ruled, X):
    def other(X):
        return expit(odds(X, b=1.3))

    on, off = (X.drop(columns="sex").assign(b=value) for value in (1, 0))
    apart = other(on) - other(off) - model(on) + model(off)
    line = wb.compare(ruled, other, X).set_index(["concept", "class"]).loc["b", "bad"]
    width = 1.645 * apart.std(ddof=1) / np.sqrt(len(X))
    np.testing.assert_allclose([line.lower, line.upper], apart.mean() + np.array([-width, width]))
    case = wb.compare_cases(ruled, other, X, most=30).query("concept == 'b'").iloc[0]
    assert case.row == X.index[case.position] == X.index[np.abs(apart).argmax()]
    edited = ruled.what_if(X.loc[[case.row]], {"b": case.value}).inputs.drop(columns="sex")
    np.testing.assert_allclose([case.after, case.other_after], [model(edited)[0], other(edited)[0]])


def test_a_model_does_not_differ_from_itself_and_has_the_effects_of_its_explainer(either):
    explainer, X, own = either
    found, effects = compared(explainer, own, X), explainer.effects(X).query("kind == 'total'")
    np.testing.assert_allclose(found.effects.effect, effects.effect, atol=1e-12)
    assert not found.effects[["difference", "lower", "upper"]].any(axis=None)
    assert found.cases.empty and found.differing.empty and found.agreement == 1


def test_a_model_that_is_blind_to_a_part_of_the_images_differs_there(finder, bars):
    def blind(images):
        return toys.read_bars(np.where(np.arange(12)[:, None] < 4, 0, images))

    top = finder.transform(bars).corrwith(pd.Series(bars[:, 1, 5])).abs().idxmax()
    found = compared(finder, blind, bars).differing.set_index("concept").loc[top]
    assert abs(found.other) < 0.02 < 0.3 < abs(found.effect)


def test_classes_are_matched_by_name(ruled, X):
    backwards = wb.BlackBox(lambda X: 1 - model(X), classes=["bad", "good"])
    single = wb.compare(ruled, lambda X: model(X).astype(np.float32), X, "log-odds")
    assert wb.compare(ruled, backwards, X).difference.abs().max() < 1e-12
    assert (single.lower <= 0).all() and (single.upper >= 0).all()
    with pytest.raises(wb.WhyboxError, match="same classes"):
        wb.compare(ruled, wb.BlackBox(model, classes=["cat", "dog"]), X)
    with pytest.raises(wb.WhyboxError, match="with quantity"):
        wb.compare(ruled, wb.BlackBox(odds, output_kind="quantity"), X)


def test_a_retrained_model_may_read_a_new_column(ruled, X):
    X = X.assign(new=X.x**2)
    other = LogisticRegression().fit(X[["new", "c"]], np.where(X.sex == "f", "bad", "good"))
    found = wb.compare(ruled, other, X, "log-odds").query("`class` == 'bad'")
    np.testing.assert_allclose(found.other, [0, 0, -other.coef_[0, 1]], atol=1e-9)


@pytest.mark.parametrize("kind", ["quantity", "multilabel"])
def test_other_kinds_of_answer_are_compared(kind, X):
    def answers(b):
        return lambda X: odds(X, b) if kind == "quantity" else expit(np.c_[odds(X, b), odds(X)])

    scm, scale = fitted(answers(1), output_kind=kind), "quantity" if kind == "quantity" else "log-odds"
    found = wb.compare(scm, answers(3), X, scale).query("lower > 0 or upper < 0")
    assert found.concept.tolist() == ["b"] and found.difference.item() == pytest.approx(2)


def test_a_comparison_needs_the_runs_own_model(ruled, X):
    with pytest.raises(wb.WhyboxError, match="lacks its own"):
        wb.compare(wb.ConceptSCM.from_state(ruled.to_state()), model, X)


def test_a_groups_effects_are_those_of_its_inputs_alone(either):
    explainer, X, _ = either
    by = np.array(["x", "y", None], dtype=object)[np.arange(len(X)) % 3]
    found = explainer.effects(X, by=by)
    for name, rows in (("y", by == "y"), ("empty", pd.isna(by))):
        own = found[found.group.fillna("empty") == name].drop(columns="group").reset_index(drop=True)
        assert_frame_equal(own, explainer.effects(X[rows]), atol=1e-9)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_spellings_of_a_group_are_one_group(ruled, X, dtype):
    typed = X.sex.mask(X.index % 7 == 0, X.sex.str.upper() + " ").astype(dtype)
    assert_frame_equal(ruled.effects(X, by=typed), ruled.effects(X, by="sex"))
    with pytest.warns(wb.WhyboxWarning, match="'f.' and 'f' are read as two values of 'sex'"):
        ruled.effects(X, by=X.sex.mask(X.index == 0, "f.").astype(dtype))


def test_a_group_column_is_found_in_any_frame_and_reaches_no_model(ruled, X):
    expected = ruled.effects(X.drop(columns="sex"), by=X.sex[::-1])
    assert expected.attrs["sizes"] == X.sex.value_counts().to_dict()
    assert_frame_equal(ruled.effects(X, by="sex"), expected)
    assert_frame_equal(ruled.effects(pl.from_pandas(X), by="sex"), expected)
    values = X.drop(columns="sex").to_numpy()
    scm = wb.ConceptSCM(lambda X: expit(X @ [2, 1, 0, 0.5]), [], n_bootstraps=3, random_state=0)
    scm.fit(values, values[:, :1])
    assert_frame_equal(scm.effects(X, by="sex"), scm.effects(values, by=X.sex.tolist()))


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("x", "at most 50 groups"),
        ("Sex", "Did you mean 'sex'"),
        ([1, 2], "each of the 500"),
        ({}, "one value"),
    ],
)
def test_bad_groups_are_refused(ruled, X, by, message):
    with pytest.raises(wb.WhyboxError, match=message):
        ruled.effects(X, by=by)


def test_a_share_of_a_gap_is_what_closes_when_the_groups_are_evened(ruled, X):
    found = ruled.gaps(X, "sex").query("`class` == 'bad'").set_index("concept")
    inputs, women, rng = X.drop(columns="sex"), (X.sex == "f").to_numpy(), np.random.default_rng(0)
    rates, gaps = X.a.groupby(X.sex).mean(), []
    for _ in range(300):
        lose = women & (rng.random(len(X)) < 1 - X.a.mean() / rates["f"])
        gain = ~women & (rng.random(len(X)) < 1 - (1 - X.a.mean()) / (1 - rates["m"]))
        scores = model(inputs.assign(a=np.where(lose, 0, np.where(gain, 1, X.a))))
        gaps.append(scores[women].mean() - scores[~women].mean())
    gap = model(inputs)[women].mean() - model(inputs)[~women].mean()
    assert found.index[0] == "a" and tuple(found.loc["a", ["group", "against"]]) == ("f", "m")
    assert found.gap["a"] == pytest.approx(gap) and found.share["c"] == 0
    assert found.share["a"] == pytest.approx(1 - np.mean(gaps) / gap, abs=0.015)
    error = np.hypot(*(pd.Series(model(inputs)[side]).sem() for side in (women, ~women)))
    assert found.gap_upper["a"] - gap == pytest.approx(1.66 * error, rel=0.2)


def test_no_share_is_given_of_a_gap_that_is_not_clear(ruled, X):
    twice = pd.concat([X, X], ignore_index=True)
    assert ruled.gaps(twice, twice.index < len(X)).share.isna().all()
    assert ruled.gaps(X, np.arange(len(X)) == 0, against=True).share.isna().all()
    with pytest.raises(wb.WhyboxError, match="two or more groups"):
        ruled.gaps(X[X.sex == "f"], "sex")


@pytest.fixture
def given(scm, loans, tmp_path):
    wb.save(scm, tmp_path / "run.whybox")
    branch = np.where(loans.stretched == "yes", "=east", "west")
    loans.assign(branch=np.where(loans.index % 10, branch, None)).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "run.whybox", tmp_path / "t.csv", "--model", "product.toys:risk"


def test_the_command_line_gives_effects_and_gaps_by_a_column_that_no_model_reads(given, scm, whybox):
    table = pd.read_csv(given[1])
    found = json.loads(whybox("effects", *given, "--by", "Branch", "--format", "json").out)
    np.testing.assert_allclose(
        pd.DataFrame(found["effects"]).effect, scm.effects(table, by="branch", concepts=toys.CONCEPTS).effect
    )
    assert next(each["concept"] for each in found["gaps"] if each["group"]) == "stretched"
    assert "\n'=east," in whybox("effects", *given, "--by", "branch", "--format", "csv").out
    assert "(empty)" in whybox("effects", *given, "--by", "branch").out
    assert "Did you mean 'branch'" in whybox("effects", *given, "--by", "brunch").err


def test_the_command_line_compares_two_models(given, loans, whybox, tmp_path):
    other = LogisticRegression().fit(loans[["late", "risk"]], np.where(loans.late > 2, "default", "repaid"))
    joblib.dump(other, tmp_path / "new.joblib")
    line = ("compare", *given, "--other", tmp_path / "new.joblib", "--trust", "--id", "loan")
    found = json.loads(whybox(*line, "--format", "json").out)
    arrears = pd.DataFrame(found["effects"]).set_index(["concept", "class"]).loc["in_arrears", "default"]
    assert arrears.other > 0.8 > arrears.effect > 0 and found["cases"][0]["row"] in set(loans.loan)
    assert "rely differently on 'in_arrears'" in whybox(*line).out
    assert "no clear difference" in whybox("compare", *given, "--other", "product.toys:risk").out
    assert "the model's file" in whybox(*line, "-o", tmp_path / "new.joblib", "--format", "csv").err


def test_help_shows_no_value_for_a_switch(whybox):
    shown = whybox("--help").out + whybox("compare", "--help").out
    assert "--version" in shown and "--trust" in shown and "bool>" not in shown


def test_a_label_that_shifts_two_columns_is_not_taken_for_a_cut():
    """As a rule it would be edited in one column only, and its share of a gap be understated by a third."""
    rng = np.random.default_rng(0)
    labels, noise = rng.integers(2, size=400), rng.normal(0, 0.3, (400, 2))
    shifted, even = pd.DataFrame(2 * labels[:, None] - 1 + noise, columns=["a", "b"]), rng.random((400, 2))
    assert short_rule(shifted, labels) is None and short_rule(shifted[["a"]], labels)
    assert short_rule(pd.DataFrame(even, columns=["a", "b"]), (even.sum(axis=1) > 1).astype(int))
