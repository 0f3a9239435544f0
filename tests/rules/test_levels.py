import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import whybox as wb
from whybox.cli import main
from whybox.domains.table.rules.files import read_toml, write_toml

LEVELS = {"new": "months <= 6", "settled": "6 < months <= 24", "loyal": "months > 24"}
CONCEPTS = {"tenure": wb.Concept(levels=LEVELS, change=["months", "paid"]), "on paper": "paper == 1"}
PUSH = {"new": 1.0, "settled": 0.0, "loyal": -2.0}


def subscribers(rows=900):
    rng = np.random.default_rng(0)
    months, fee = rng.integers(1, 60, rows), rng.uniform(40, 60, rows).round(1)
    paper = (rng.random(rows) < np.where(months > 24, 0.8, 0.2)) * 1
    paid = (months * fee * rng.normal(1, 0.02, rows)).round()
    return pd.DataFrame({"months": months, "fee": fee, "paid": paid, "paper": paper})


def leaves(rows):
    return expit(np.select([rows.months <= 6, rows.months > 24], [1, -2]) + 0.5 * rows.paper.to_numpy())


X = subscribers()
LEVEL = pd.cut(X.months, [0, 6, 24, 99], labels=list(LEVELS)).astype(str)


def fit(concepts=CONCEPTS, table=X, graph=(), **settings):
    return wb.ConceptSCM(leaves, list(graph), n_bootstraps=3, random_state=0, **settings).fit(table, concepts)


@pytest.fixture(scope="module")
def scm():
    return fit(graph=[("tenure", "on paper")])


def test_levels_are_read_in_their_order_and_set(scm):
    assert scm.concept_values_["tenure"] == list(LEVELS)
    assert scm.transform(X).tenure.tolist() == LEVEL.tolist()
    for level, rule in LEVELS.items():
        answer = scm.what_if(X[:200], {"tenure": level})
        assert answer.achieved.all() and answer.inputs.eval(rule).all()


def test_direct_effects_are_the_planted_steps_and_the_graph_adds_to_them(scm):
    effects = scm.effects(X[:300], "log-odds").query("concept == 'tenure' and `class` == 1")
    found = effects.pivot(index="value", columns="kind", values="effect")
    assert scm.references_["tenure"] == "loyal"
    assert found.direct.to_dict() == pytest.approx({"new": 3, "settled": 2}, abs=1e-3)
    assert (found.total - found.direct).tolist() == pytest.approx([-0.3, -0.3], abs=0.08)


def test_the_plot_of_effects_has_every_level_in_order_with_its_rows(scm):
    chart, bars = wb.plot(scm.effects(X[:300], "log-odds")).axes
    assert [e.get_text() for e in chart.get_yticklabels()] == ["tenure", *LEVELS, "on paper", "no", "yes"]
    [direct] = [each.get_xdata() for each in chart.lines if each.get_label().startswith("direct")]
    np.testing.assert_allclose(direct, [np.nan, 3, 2, 0, np.nan, 0, 0.5], atol=1e-3)
    assert [each.get_width() for each in bars.patches[:3]] == [(LEVEL[:300] == e).sum() for e in LEVELS]


def test_the_report_has_each_levels_rule_rows_and_effect_and_withholds_a_rare_one():
    rare = {"brand new": "months == 1", "new": "1 < months <= 6"}
    rows = X[(X.months > 1) | (X.index < 200)][:500]
    scm = fit({"tenure": wb.Concept(levels=LEVELS | rare)})
    [concept] = json.loads(wb.report(scm, rows).to_json())["concepts"]
    found = {each["value"]: each for each in concept["response"]["levels"]}
    assert [(e["rule"], e["inputs"]) for e in found.values()] == [
        (rule, rows.eval(rule).sum()) for rule in (LEVELS | rare).values()
    ]
    step = (leaves(rows.assign(months=12)) - leaves(rows.assign(months=30))).mean()
    assert found["loyal"]["is_reference"] and found["settled"]["direct"]["effect"] == pytest.approx(step)
    assert "brand new" not in wb.report(scm, rows, rows=False).to_json()


def test_sentences_gaps_and_comparisons_name_levels(scm):
    assert "Had tenure been new (months " in scm.explain(X[X.months > 24][:1])[0].sentence
    assert scm.gaps(X[:300], by="paper").concept[0] == "tenure"
    compared = wb.compare(scm, lambda rows: 1 - leaves(rows), X[:100])
    assert set(compared.query("concept == 'tenure'").value) == {"new", "settled"}


def test_levels_survive_a_file_a_run_and_the_command_line(scm, tmp_path, capsys):
    write_toml(tmp_path / "concepts.toml", CONCEPTS)
    assert list(read_toml(tmp_path / "concepts.toml")[0]["tenure"].levels.items()) == list(LEVELS.items())
    wb.save(scm, tmp_path / "run.whybox")
    loaded = wb.load(tmp_path / "run.whybox", leaves)
    assert loaded.what_if(X, {"tenure": "new"}).inputs.equals(scm.what_if(X, {"tenure": "new"}).inputs)
    X.assign(score=leaves(X)).to_csv(table := str(tmp_path / "table.csv"), index=False)
    run, logged = str(tmp_path / "logged.whybox"), ["--scores", "score"]
    assert main(["distill", table, "--concepts", str(tmp_path / "concepts.toml"), *logged, "-o", run]) == 0
    capsys.readouterr()
    assert main(["what-if", run, table, "--set", "tenure=settled", "--format", "json"]) == 0
    after = [each["after"] for each in json.loads(capsys.readouterr().out) if each["class"] == 1]
    np.testing.assert_allclose(after, leaves(X.assign(months=12)), atol=0.01)


@pytest.mark.parametrize(
    ("levels", "cause"),
    [
        ({"new": "months <= 6", "old": "months >= 6"}, "months 6 has 'new' and 'old'"),
        ({"new": "months < 6", "old": "months > 6"}, "months 6 has none.*'else'"),
        ({"new": "month < 6", "old": "else"}, "Did you mean 'months'"),
        ({"new": "months < 6"}, "2 to 20 names"),
        ({"new": "months < 6", "New": "else"}, "a name of its own"),
        ({"new": "months < 6", "old": 6}, "a rule as text"),
    ],
)
def test_levels_that_do_not_part_the_rows_are_refused(levels, cause):
    with pytest.raises(wb.WhyboxError, match=cause):
        fit({"tenure": wb.Concept(levels=levels)})


def test_a_later_row_without_a_level_is_refused_unless_one_takes_the_rest(scm):
    gappy = X.assign(months=X.months.mask(X.index % 10 == 3))
    with pytest.raises(wb.WhyboxError, match="months empty has none"):
        scm.explain(gappy[:5])
    whole = fit({"tenure": wb.Concept(levels=LEVELS | {"unknown": "else"})}, gappy)
    assert (whole.transform(gappy).tenure == LEVEL.mask(gappy.months.isna(), "unknown")).all()
    assert whole.what_if(gappy[:50], {"tenure": "unknown"}).inputs.months.isna().all()


def test_no_edit_leaves_a_row_between_the_levels_of_another_concept():
    table = X[(X.paper == 1) | (X.months <= 24)]
    plan = wb.Concept(levels={"post": "paper == 1", "online": "paper == 0 and months <= 24"})
    scm = fit({"plan": plan, "loyal": "months > 24"}, table, constraints=wb.Constraints(detect=False))
    answer = scm.what_if(table, {"loyal": 1})
    assert (answer.achieved == (table.paper == 1)).all()
