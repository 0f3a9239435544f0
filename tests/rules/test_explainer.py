import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from rules.lending import applicants
from scipy.special import expit
from sklearn.base import clone

import whybox as wb

X = applicants(600).drop(columns="opened")
NOISE = np.random.default_rng(0).normal(size=(2, len(X)))
LABELS = pd.DataFrame(
    {
        "stretched": X.share + 0.15 * NOISE[0] > 0.7,
        "settled": X.owns + X.age / 50 + 0.4 * NOISE[1] > 1.3,
        "educated": (X["school years"] >= 12).where(X.index % 2 == 0),
    }
)
CONCEPTS = {
    "large loan": wb.Concept("amount > 600", reason="The loan is large"),
    "young": "age < 30",
    "older": "age > 60",
    "temporary": "job == 'temporary'",
    "means": wb.Concept(change=["income", "years"]),
    "settled": wb.Concept(change=["owns", "age"]),
}
CONSTRAINTS = wb.Constraints(require=["amount <= price"], fixed=["age"])


def model(rows):
    """Reads neither job nor school."""
    share, income, age, owns = (np.asarray(rows[n], float) for n in ("share", "income", "age", "owns"))
    return expit(3 * share - np.log(income) - 0.02 * age - owns + 3)


def fit(table=X, concepts=(CONCEPTS, LABELS), black_box=model, scores=None, **settings):
    settings = {"n_bootstraps": 3, "random_state": 0, "constraints": CONSTRAINTS} | settings
    return wb.ConceptSCM(black_box, [], **settings).fit(table, concepts, scores=scores)


@pytest.fixture(scope="module")
def scm():
    return fit()


def test_concepts_keep_their_order_and_say_what_they_are(scm):
    assert scm.concept_names_ == [*list(CONCEPTS)[:5], *LABELS]
    assert scm.rules_["large loan"] == CONCEPTS["large loan"]
    assert (X.eval(scm.rules_["educated"].rule) == (X["school years"] >= 12)).all()
    assert "stretched" not in scm.rules_
    assert "share is amount / price" in scm.notes_[0]
    places = scm.locate(X)
    assert places["large loan"] == ["price", "amount", "share"]
    assert places["educated"] == ["school", "school years"]
    assert places["settled"] == ["age", "lodges", "owns", "rents"]


def test_a_rule_on_columns_that_the_model_never_reads_has_no_effect(scm):
    effects = scm.effects(X[:100]).groupby("concept").effect.apply(lambda each: each.abs().max())
    assert effects["temporary"] == effects["educated"] == scm.flows_["temporary"] == 0
    assert effects["young"] > 0.03


@pytest.mark.parametrize("name", [*CONCEPTS, "stretched", "educated"])
@pytest.mark.parametrize("value", [0, 1])
def test_every_edit_is_possible_stays_in_its_place_and_is_what_the_model_scored(scm, name, value):
    answer = scm.what_if(X[:150], {name: value})
    rows, own = answer.inputs, scm.locate(X[:1])[name]
    pd.testing.assert_frame_equal(rows.drop(columns=own), X[:150].drop(columns=own))
    assert rows.dtypes.equals(X.dtypes) and not rows.equals(X[:150])
    assert (rows.amount <= rows.price).all() and (rows.rents * 1 + rows.owns + rows.lodges == 1).all()
    assert np.allclose(rows.share, rows.amount / rows.price, atol=5.1e-4)
    np.testing.assert_allclose(answer.after[:, 1], model(rows))
    if name in ("stretched", "settled"):
        lost = (answer.concepts != scm.transform(X[:150]))[["young", "older", "large loan"]].any(axis=1)
        assert lost.mean() < 0.2 and answer.achieved[lost].all()


def test_the_answer_says_which_concepts_could_not_be_held_or_set(scm):
    answer = scm.what_if(X[X.age > 60], {"young": 1})
    assert answer.achieved.all() and not answer.concepts["older"].any()
    cheap = scm.what_if(X[X.price < 600], {"large loan": 1})
    assert not cheap.achieved.any() and not cheap.concepts["large loan"].any()
    assert (cheap.after == cheap.before).all()


def test_a_concept_that_is_a_column_takes_its_one_hot_group_along():
    scm = fit(concepts=["rents", "owns"])
    assert scm.what_if(X[X.rents], {"rents": 0}).inputs.lodges.all()
    answer = scm.what_if(X, {"rents": 1})
    assert not answer.inputs[["owns", "lodges"]].any(axis=None) and not answer.concepts.owns.any()


def test_edits_of_rules_do_not_depend_on_the_seed_nor_on_the_library(scm):
    rules = {name: each for name, each in CONCEPTS.items() if name != "settled"}
    other = fit(pl.from_pandas(X), [rules, LABELS["educated"]], random_state=1)
    assert other.rules_["educated"] == scm.rules_["educated"]
    assert other.constraints_.sentences == scm.constraints_.sentences
    for name in ("large loan", "means", "temporary", "educated"):
        edited = other.what_if(pl.from_pandas(X), {name: 1}).inputs
        assert edited.equals(pl.from_pandas(scm.what_if(X, {name: 1}).inputs))


def test_a_run_keeps_rules_and_constraints_under_new_names(scm, tmp_path):
    wb.save(scm, tmp_path / "run.whybox")
    loaded = wb.load(tmp_path / "run.whybox", model).rename({"young": "under 30"})
    assert loaded.rules_["under 30"] == wb.Concept("age < 30")
    assert clone(loaded).constraints == CONSTRAINTS
    np.testing.assert_array_equal(loaded.explain(X[:20]).after, scm.explain(X[:20]).after)


def test_logged_scores_are_enough_for_rules_and_groups(scm):
    concepts = {name: CONCEPTS[name] for name in ("young", "means")}
    logged = fit(concepts=concepts, black_box=None, scores=model(X))
    assert (logged.transform(X) == scm.transform(X)[list(concepts)]).mean().min() > 0.9
    assert logged.what_if(X[:5], {"young": 1}, concepts=concepts).measured_on == "surrogate"


def test_numbers_that_a_booster_knows_as_categories_stay_such():
    branch = 10 * (X.index % 15 + 9 * LABELS.stretched)
    table = X[["income", "age"]].assign(branch=branch.to_numpy())
    data = lightgbm.Dataset(table, LABELS.stretched, categorical_feature=["branch"])
    booster = lightgbm.train({"objective": "binary", "verbose": -1, "num_threads": 1}, data, 5)
    scm = fit(table, [{"far": "branch > 55"}, LABELS.stretched], booster, constraints=None)
    for changes in ({"far": 0}, {"stretched": 1}):
        edited = scm.what_if(table, changes).inputs.branch
        assert edited.isin(branch).all() and edited.dtype == branch.dtype and (edited != table.branch).any()


def test_columns_of_an_array_go_by_their_numbers():
    values = X[["income", "age"]].to_numpy()
    scm = fit(values, {"young": "`1` < 30"}, lambda rows: expit(rows[:, 1] / 20 - 2), constraints=None)
    assert scm.locate(values)["young"] == [1]
    assert (scm.what_if(values, {"young": 1}).inputs[:, 1] < 30).all()


@pytest.mark.parametrize(
    ("concepts", "settings", "cause"),
    [
        ({"young": "Age < 30"}, {}, "concept 'young'.*Did you mean 'age'"),
        ({"young": "age < 30"}, {"context": ["age"]}, "no edit moves the context"),
        ({"empty": wb.Concept(reason="Why")}, {}, "Expected a rule, columns to change, or labels"),
        ([{"settled": "age < 30"}, LABELS], {}, "both a rule and labels"),
        ([{"settled": wb.Concept(change=["Age"])}, LABELS], {}, "Did you mean 'age'"),
        ({"young": "age < 30"}, {"encoder": lambda rows: rows[["age"]]}, "a table's own columns"),
    ],
)
def test_concepts_that_cannot_be_fitted_are_refused(concepts, settings, cause):
    with pytest.raises(wb.WhyboxError, match=cause):
        fit(concepts=concepts, **settings)


def test_the_report_quotes_rules_as_text_and_the_audit_passes_their_edits(scm, tmp_path):
    audit = wb.audit(scm, X, concepts=[CONCEPTS, LABELS])
    assert audit.figures["impossible"] == 0 and audit.figures["off_support"] < 0.25
    wb.report(scm, X[:60], rows=False).save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<code>age &lt; 30</code>" in page and "a rule that reproduces every label" in page
    assert "amount, share" in page and "amount &lt;= price" in page


def test_the_audit_fails_an_editor_that_leaves_a_ratio_stale():
    class Careless:
        def edit(self, rows, current, wanted):
            return rows.assign(amount=rows.amount + 50 * (wanted - current).rents.to_numpy())

    audit = wb.audit(fit(concepts=["rents"], editor=Careless()), X)
    assert [each.severity for each in audit.findings if each.code == "impossible-rows"] == ["failure"]


def test_a_learned_graph_keeps_apart_no_nested_rules_that_go_together():
    rng = np.random.default_rng(0)
    income = rng.normal(size=4000)
    X = pd.DataFrame({"income": income, "rent": income + rng.normal(size=4000)})
    rules = {f"c{k}": f"income > {cut}" for k, cut in enumerate([-1, 0, 1])}
    rules |= {f"c{k + 3}": f"rent > {cut}" for k, cut in enumerate([-1, 1])} | {
        "c5": "income > 0 and rent < 0"
    }
    model = wb.BlackBox(lambda rows: 1 / (1 + np.exp(rows["income"])), classes=["good", "bad"])
    scm = wb.ConceptSCM(model, "pc", n_bootstraps=3, random_state=0).fit(X, rules)
    added = [notes for *_, notes in scm.graph_.edges(data=True) if notes.get("support") == 0]
    assert added and not any(notes["oriented"] for notes in added)
    assert "graph-denied" not in [each.code for each in wb.audit(scm, X[:300]).findings]
    poor = pd.DataFrame({"income": [-1.5], "rent": [-1.5]})
    assert scm.reasons(poor, against="bad")["reason"].str.match("income is .*, lower").any()
