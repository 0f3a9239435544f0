from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from advice.planted import X, applied, fit, risk, square
from pandas.testing import assert_frame_equal
from scipy.special import expit

import whybox as wb
from whybox.domains.table.editing.values import round_figures
from whybox.workflows.jobs import frame_of

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
S = square()
HIGH = {f"high {name}": f"{name} > 50" for name in "abc"}


def advised(model, row, table=S, concepts=HIGH, **settings):
    free = wb.Constraints(may_change=list(table))
    advice = fit(model, concepts, table, **{"constraints": free} | settings).recourse(
        pd.DataFrame([row]), to=1
    )
    return dict(zip(advice.to_frame().column, advice.to_frame().new, strict=True)), advice


def test_the_listed_cells_turn_the_decision_and_keep_every_constraint(lender):
    advice, declined = lender.recourse(X, to="approved"), risk(X) > 0.5
    new = applied(advice.to_frame())
    assert_frame_equal(new, advice.inputs, check_dtype=False)
    assert advice.found.all() and (risk(new) <= 0.5).all() and np.allclose(advice.after[:, 1], risk(new))
    assert set(advice.to_frame().row) == set(X.index[declined]) and advice.inputs.dtypes.equals(X.dtypes)
    assert_frame_equal(
        advice.inputs[["age", "home", "arrears", "price"]], X[["age", "home", "arrears", "price"]]
    )
    assert (new.loan <= X.loan).all() and (new[["years", "income"]] >= X[["years", "income"]]).all(axis=None)
    assert np.allclose(new.share, new.loan / new.price, atol=0.0051)
    numbers = X.select_dtypes("number")
    assert ((new[numbers.columns] >= numbers.min()) & (new[numbers.columns] <= numbers.max())).all(axis=None)


def test_no_fewer_columns_and_no_smaller_change_would_do():
    def model(rows):
        return expit((3 * rows.a + 2 * rows.b + rows.c - 400.5) / 100)

    rows = S[:40]
    advice = fit(model, HIGH, S, constraints=wb.Constraints(may_change=list(S))).recourse(rows, to=1)
    grid = pd.DataFrame(product(range(-1, 101, 1), range(-1, 101, 1), [-1, 100]), columns=list("abc"))
    for label, row in rows.iterrows():
        options = grid.where(grid >= 0, row, axis=1)
        steps = (options[model(options) > 0.5] - row).abs()
        counts, step = (steps > 0).sum(axis=1), (advice.inputs.loc[label] - row).abs()
        assert (step > 0).sum() == counts.min()
        assert step.sum() <= steps[counts == counts.min()].sum(axis=1).min() + 10


def test_a_narrow_ledge_loses_to_advice_that_may_be_overshot():
    row = {"a": 10, "b": 0, "c": 0}
    changes, advice = advised(lambda rows: 1.0 * (rows.a.between(19, 21) | (rows.a >= 70)), row)
    assert changes == {"a": 70} and advice.steady[0]
    changes, advice = advised(lambda rows: 1.0 * rows.a.between(55, 65), row)
    assert changes == {"a": 55} and advice.sentences[0].endswith("A larger change may not work.")


def test_columns_that_act_only_together_are_found_from_hard_labels():
    changes, _ = advised(lambda rows: 1.0 * ((rows.a >= 70) & (rows.b <= 30)), {"a": 10, "b": 90, "c": 50})
    assert changes == {"a": 70, "b": 30}


@pytest.mark.parametrize(
    "barred",
    [
        {"constraints": wb.Constraints(may_change=["a", "b"], fixed=["a"])},
        {"constraints": wb.Constraints(may_change=["b", "c"])},
        {"constraints": wb.Constraints(only_down=["a"])},
        {"immutable": ["high a"]},
        {"context": ["a"], "concepts": {"high b": "b > 50"}},
    ],
)
def test_where_nothing_is_permitted_it_says_so(barred):
    row = {"a": 10, "b": 10, "c": 10}
    changes, advice = advised(lambda rows: expit(rows.a - 30.0), row, **barred)
    assert not changes and not advice.found[0] and advice.inputs.iloc[0].to_dict() == row
    assert advice.sentences == ["No change within the constraints was found that makes the answer 1."]


@pytest.mark.parametrize("constraints", [None, wb.Constraints(fixed=["a"])])
def test_with_no_column_freed_it_stops_and_shows_how(constraints):
    with pytest.raises(wb.WhyboxError, match=r"b, c\. .*may_change="):
        advised(lambda rows: expit(rows.a - 30.0), {"a": 10, "b": 10, "c": 10}, constraints=constraints)


def test_a_descendant_follows_and_is_listed():
    table = S.assign(b=np.where((S.a > 50) == (S.c > 3), 80, 20) + S.b // 10)
    row, model = {"a": 10, "b": 22, "c": 10}, lambda rows: expit(rows.a - 59.5)
    changes, advice = advised(model, row, table, graph=[("high a", "high b")])
    assert changes["a"] == 60 and changes["b"] > 50 and "That makes b " in advice.sentences[0]
    assert list(advice.to_frame().concept) == ["high a", "high b"]
    for held in (wb.Constraints(may_change=["a"], only_down=["b"]), wb.Constraints(may_change=["a"])):
        assert advised(model, row, table, graph=[("high a", "high b")], constraints=held)[0] == {"a": 60}


def test_a_one_hot_group_moves_as_one():
    table = S.join(pd.get_dummies(np.array(["rents", "owns", "lodges"])[S.c % 3]))
    row = {"a": 1, "b": 1, "c": 1, "lodges": False, "owns": False, "rents": True}
    free = wb.Constraints(may_change=["owns"])
    changes, advice = advised(lambda rows: 0.1 + 0.8 * rows.owns, row, table, constraints=free)
    assert changes == {"owns": True, "rents": False}
    assert frame_of(advice).new.tolist() == ["True", "False"]


@pytest.mark.parametrize("scale", [1e-4, 1, 3e6])
def test_round_figures_have_few_digits_and_cover_the_range(scale):
    values = scale * np.random.default_rng(0).lognormal(size=2000)
    figures = round_figures(values)
    assert values.min() <= figures[0] and figures[-1] <= values.max() and len(figures) < 200
    assert all(float(f"{each:.3g}") == each for each in figures)
    assert (np.abs(values[:, None] - figures).min(axis=1) < 0.15 * np.maximum(values, values.std())).all()


def test_a_saved_run_gives_the_same_advice_and_both_results_are_drawn(lender, tmp_path):
    wb.save(lender, tmp_path / "run.whybox")
    again, rows = wb.load(tmp_path / "run.whybox", risk), X[:30]
    reasons, advice = again.reasons(rows, "declined"), again.recourse(rows, "approved")
    assert_frame_equal(reasons, lender.reasons(rows, "declined"))
    assert advice.sentences == lender.recourse(rows, "approved").sentences
    assert wb.plot(reasons).axes[0].get_yticklabels()[0].get_text() == reasons.reason[0]
    assert wb.plot(advice).axes[0].get_yticklabels()[0].get_text().startswith(f"{reasons.row[0]}: With")
    assert not len(again.recourse(rows[:0], "approved").to_frame())


def test_discovered_rules_give_the_reasons_and_recourse_that_they_give_when_declared(tmp_path):
    def model(rows):
        return expit(2.0 * (rows.a > 60) + 3.0 * (rows.b > 30) - 4)

    free = wb.Constraints(may_change=["a", "b"])
    wb.save(wb.ConceptDiscovery(model, constraints=free, random_state=0).fit(S), tmp_path / "run.whybox")
    finder, rows = wb.load(tmp_path / "run.whybox", model), S[:40]
    scm, advice = fit(model, finder.rules_, S, constraints=free), finder.recourse(rows, to=1)
    assert advice.found.all() and (model(advice.inputs) > 0.5).all() and advice.inputs.c.equals(rows.c)
    assert_frame_equal(advice.to_frame(), scm.recourse(rows, to=1).to_frame())
    reasons = finder.reasons(rows, against=0)
    assert set(reasons.row) == set(rows.index[model(rows) < 0.5])
    assert_frame_equal(reasons, scm.reasons(rows, against=0))


def test_a_freed_column_of_distinct_whole_numbers_is_no_identifier():
    table, free = pd.DataFrame({"hours": np.arange(300)}), wb.Constraints(only_up=["hours"])
    scm = wb.ConceptSCM(lambda rows: 0.1 + 0.8 * (rows["hours"] >= 150), constraints=free, n_bootstraps=3)
    advice = scm.fit(table, {"few": "hours < 150"}).recourse(table[:1], to=1)
    assert advice.found.all() and advice.inputs["hours"].item() >= 150


def test_options_differ_and_each_works_by_itself_with_a_margin(lender):
    rows = X[risk(X) > 0.5][:40]
    advice, alone = lender.recourse(rows, "approved", options=3), lender.recourse(rows, "approved")
    frame = advice.to_frame()
    assert advice.sentences == alone.sentences and advice.inputs.equals(alone.inputs)
    assert np.allclose(advice.edits.scores[:, 1], risk(advice.edits.inputs))
    for number, own in frame.groupby("option"):
        new, option = applied(own, rows).loc[own.row.unique()], advice.options[number - 1]
        assert len(new) > 15 and (risk(new) < 0.49).mean() > 0.9 and (risk(new) < 0.5).all()
        assert set(own.sentence) == set(np.array(option.sentences)[option.found])
    assert (frame.follows == frame.column.isin(["share", "instalment"])).all()
    for _, steps in frame[~frame.follows].groupby(["row", "option"]).column.agg(set).groupby("row"):
        assert not any(a <= b for a, b in combinations(steps, 2))
    with pytest.raises(wb.WhyboxError, match="options"):
        lender.recourse(rows, "approved", options=4)


def test_cost_is_in_percentiles_times_the_column_s_own():
    table, row = S.assign(b=(S.b / 100) ** 8 * 100), {"a": 40, "b": 60, "c": 0}

    def model(rows):
        return 1.0 * ((rows.a >= 60) | (rows.b >= 90))

    changes, advice = advised(model, row, table)
    assert list(changes) == ["b"]  # the longer way in standard deviations, past fewer rows
    assert advice.cost[0] == pytest.approx(10 * 30 / table.b.std(), abs=1)  # more than its 5 percentiles
    even = advised(lambda rows: 1.0 * (rows.a >= 60), row, table)[1]
    assert even.cost[0] == pytest.approx(100 * table.a.between(40, 60).mean(), abs=1.5)
    dear = wb.Constraints(may_change=["a", "b"], columns={"b": wb.Column(cost=10)})
    assert advised(model, row, table, constraints=dear)[0] == {"a": 60}


def test_advice_without_a_margin_is_given_where_there_is_no_other():
    changes, _ = advised(
        lambda rows: np.where(rows.c > 50, 0.9, 0.2 + 0.301 * (rows.a >= 70)),
        {"a": 1, "b": 1, "c": 1},
        constraints=wb.Constraints(may_change=["a"]),
    )
    assert changes == {"a": 70}


def test_a_near_copy_follows_by_itself_and_an_implied_category_only_if_it_is_freed():
    rng = np.random.default_rng(0)
    pay, line = rng.integers(10, 100, 1500) * 1000, rng.choice(["none", "fibre"], 1500)
    table = pd.DataFrame({"pay": pay, "net": (pay * rng.uniform(0.69, 0.71, 1500)).round(), "line": line})
    table["backup"] = np.where(line == "none", "no line", rng.choice(["yes", "no"], 1500))
    table.loc[table.query("line == 'fibre'").index[-1], "backup"] = "no line"  # or else the two are tied
    rows = table.query("line == 'none' and pay < 30000")[:20]

    def advice(*free):
        model = lambda rows: 1.0 * ((rows.net > 40_000) | (rows.line == "fibre"))  # noqa: E731
        scm = fit(model, {"low": "pay < 40000"}, table, constraints=wb.Constraints(may_change=list(free)))
        found = scm.recourse(rows, to=1)
        return found, set(found.to_frame()[["column", "follows"]].itertuples(index=False, name=None))

    found, steps = advice("pay")
    assert found.found.all() and steps == {("pay", False), ("net", True)}
    assert (found.inputs.net / found.inputs.pay).between(0.67, 0.73).all()
    assert advice("line")[1] == set() and advice("line", "backup")[1] == {("line", False), ("backup", False)}


def test_unread_columns_cost_the_search_nothing():
    asked = []

    def model(rows):
        asked.append(len(rows))
        return expit((rows.a + rows.b - 150) / 10)

    def calls(table):
        scm = fit(model, HIGH, table, constraints=wb.Constraints(may_change=list(table)))
        asked.clear()
        return scm.recourse(table[:20], to=1).sentences, sum(asked)

    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(len(S), 12))).add_prefix("x")
    assert calls(S.join(noise)) == calls(S)
