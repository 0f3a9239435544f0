"""Edited rows could be real: what goes with an edited column follows it, and nothing else does."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import whybox as wb
from benchmarks.tabular.impossible import Judge
from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import fit_constraints


def subscribers(rows=2500):
    rng = np.random.default_rng(0)
    line, months = rng.choice(["none", "copper", "fibre"], rows), rng.integers(1, 72, rows)
    fee, income = rng.uniform(30, 70, rows).round(1), rng.lognormal(10, 0.5, rows).round()
    day, night = rng.uniform(0, 300, (2, rows)).round()
    usage = np.where(rng.random((rows, 1)) < 0.15, np.nan, rng.poisson(3, (rows, 3)))
    columns = {
        "line": line,
        "backup": np.where(line == "none", "no line", rng.choice(["yes", "no"], rows)),
        "months": months,
        "fee": fee,
        "paid": (months * fee * rng.normal(1, 0.02, rows)).round(),
        "income": income,
        "net": np.where(rng.random(rows) < 0.1, -9, (income * rng.uniform(0.69, 0.71, rows)).round()),
        "day": day,
        "night": night,
        "minutes": (day + night + rng.normal(0, 4, rows)).round(),
        "noise": rng.normal(size=rows),
    }
    return pd.DataFrame(columns | dict(zip(["sent", "got", "peers"], usage.T, strict=True)))


def leaves(rows):
    """It reads neither income nor noise."""
    return expit(
        2 - np.log(rows.paid) / 3 + (rows.backup == "yes") - rows.net / 3e4 + rows.got.isna()
    ).to_numpy()


X = subscribers()
ROWS, JUDGE = X[:300], Judge(X)
CONCEPTS = {
    "new": "months < 12",
    "dear": "fee > 50",
    "paid much": "paid > 2000",
    "rich": "income > 25000",
    "chatty": "day > 150",
    "offline": "line == 'none'",
    "no record": "sent.isna()",
    "noisy": "noise > 0",
}


def fit(concepts=CONCEPTS, **settings):
    return wb.ConceptSCM(leaves, [], n_bootstraps=3, random_state=0, **settings).fit(X, concepts)


@pytest.fixture(scope="module")
def scm():
    return fit()


def flipped(explainer, name):
    has = explainer.transform(ROWS)[name]
    answers = [explainer.what_if(ROWS[has != value], {name: value}) for value in (0, 1)]
    return pd.concat([each.inputs for each in answers]).sort_index()


def changed(edited):
    return set(edited.columns[((edited != ROWS) & (edited.notna() | ROWS.notna())).any()])


def assert_could_be_real(rows):
    assert (rows.paid / rows.months / rows.fee).between(0.85, 1.15).mean() > 0.99
    assert ((rows.net / rows.income).between(0.68, 0.72) | (ROWS.net == -9)).mean() > 0.99
    assert ((rows.minutes - rows.day - rows.night).abs() < 20).mean() > 0.99
    assert ((rows.line == "none") == (rows.backup == "no line")).all()
    assert rows[["sent", "got", "peers"]].isna().sum(axis=1).isin([0, 3]).all()
    assert JUDGE(ROWS, rows).mean() < 0.02


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("new", "months paid"),
        ("dear", "fee paid"),
        ("paid much", "paid months fee"),
        ("rich", "income net"),
        ("chatty", "day minutes"),
        ("offline", "line backup"),
        ("no record", "sent got peers"),
        ("noisy", "noise"),
    ],
)
def test_just_the_planted_followers_follow(scm, name, columns):
    edited = flipped(scm, name)
    assert (edited.eval(CONCEPTS[name]) != ROWS.eval(CONCEPTS[name])).all()
    pushed = {"months"} if name == "dear" else set()  # it never exceeds paid, so it might give way
    assert changed(edited) == set(columns.split()) == set(scm.locate(ROWS)[name]) - pushed
    assert edited.dtypes.equals(X.dtypes) and ((edited.net == -9) == (ROWS.net == -9)).all()
    assert_could_be_real(edited)


def test_a_product_and_the_total_that_holds_it_both_follow():
    rng = np.random.default_rng(0)
    count, price, post = rng.integers(1, 40, 1500), rng.lognormal(3, 0.5, 1500), rng.uniform(0, 200, 1500)
    goods = count * price * rng.normal(1, 0.01, 1500)
    orders = pd.DataFrame({"items": count, "price": price, "goods": goods, "post": post}).round(2)
    orders["total"] = (goods + post + rng.normal(0, 3, 1500)).round()
    scm = wb.ConceptSCM(lambda rows: expit(rows.total / 500 - 1), n_bootstraps=3, random_state=0)
    scm.fit(orders, {"bulk": "items > 20", "far": "post > 100"})
    edited = scm.what_if(orders, {"bulk": 1, "far": 1}).inputs
    assert edited.eval("0.95 < goods / items / price < 1.05 and abs(total - goods - post) < 20").mean() > 0.98
    assert (edited.price == orders.price).mean() > 0.95


def test_an_unread_column_has_an_effect_only_through_a_read_one_that_follows(scm):
    effects = scm.effects(ROWS).query("kind == 'direct' and `class` == 1").set_index("concept").effect
    assert effects["noisy"] == effects["chatty"] == 0 and effects["rich"] < -0.05


def test_a_sentence_states_the_followers(scm):
    row = ROWS[ROWS.sent.isna()][:1]
    edited = scm.what_if(row, {"no record": 0}).inputs.iloc[0]
    stated = "; ".join(f"{name} {edited[name]:.0f}, not empty" for name in ("sent", "got", "peers"))
    assert stated in scm.explain(row)[0].sentence


def test_followers_depend_on_no_other_row_and_survive_a_run(scm, tmp_path):
    changes = {"new": 1, "offline": 0, "no record": 0, "rich": 1}
    together = scm.what_if(ROWS, changes).inputs
    assert_could_be_real(together)
    wb.save(scm, tmp_path / "run.whybox")
    alone = wb.load(tmp_path / "run.whybox", leaves).what_if(ROWS[::-7], changes).inputs
    pd.testing.assert_frame_equal(alone, together[::-7], check_exact=True)


def test_the_edits_of_labels_and_of_columns_have_followers_too():
    labels = pd.DataFrame({"loyal": X.months + 15 * X.noise > 36, "line": X.line})
    scm = fit(labels)
    for changes in ({"loyal": 0}, {"loyal": 1}, {"line": "none"}, {"line": "fibre"}):
        edited = scm.what_if(ROWS, changes).inputs
        assert changed(edited) and changed(edited) <= set(scm.locate(ROWS)[next(iter(changes))])
        assert_could_be_real(edited)


@pytest.mark.parametrize("settings", [{"context": ["backup"]}, {"constraints": wb.Constraints(detect=False)}])
def test_the_audit_finds_impossible_pairs_where_a_column_may_not_follow(scm, settings):
    assert wb.audit(scm, ROWS).figures["off_support"] < 0.02
    held = fit({name: CONCEPTS[name] for name in ("offline", "noisy")}, **settings)
    [finding] = [each for each in wb.audit(held, X[:600]).findings if each.code == "unlike-real-rows"]
    assert finding.figure == JUDGE(ROWS, flipped(held, "offline")).mean() == 1
    assert "'offline', most often with line at odds with backup" in finding.message


@pytest.mark.parametrize("rows", [40, 300, 700, 1000, 3000])
def test_independent_columns_are_not_related(rows):
    rng = np.random.default_rng(rows)
    kinds = [
        lambda: rng.normal(size=rows),
        lambda: rng.pareto(1, rows),
        lambda: rng.integers(12, size=rows).astype(str),
        lambda: np.where(rng.random(rows) < 0.7, 0, rng.lognormal(size=rows)),
        lambda: np.where(rng.random(rows) < 0.5, np.nan, rng.poisson(2, rows)),
    ]
    frame = pd.DataFrame({f"x{at}": kinds[at % len(kinds)]() for at in range(40)})
    frame.loc[0, ["x1", "x6"]] = 1e9  # one huge row makes these two correlate
    found = fit_constraints(frame)
    assert not found.near and not found.pairs.blocks


def test_the_steps_of_advice_stay_and_the_rest_follows(scm):
    editor = scm._fit.rules.editor
    old = Cells.of(ROWS, editor.kinds)
    steps = {"months": np.full(300, 30), "fee": np.full(300, 50), "line": np.full(300, "none", object)}
    new, columns = editor.follow(old, old.put(steps), list(steps), ["income"])
    edited = new.written(ROWS, columns)
    assert changed(edited) == {*steps, "paid", "backup"} and (edited[["months", "fee"]] == [30, 50]).all(
        axis=None
    )
    assert_could_be_real(edited)
