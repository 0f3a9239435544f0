"""No concept follows another unless a graph with directions says so."""

import re

import numpy as np
import pandas as pd
import pytest
from truth.households import RULES, claims, effect, fit, households

import whybox as wb
from whybox.cli import main

X = households()


def test_by_default_only_the_concept_moves_and_the_report_suggests_the_planted_graph():
    scm = fit()
    answer, report = scm.what_if(X, {"old": 1}), wb.report(scm, X)
    assert answer.inputs.drop(columns="built").equals(X.drop(columns="built"))
    assert np.array_equal(answer.after, answer.before) and effect(scm, X, "old").effect == 0
    assert report.summary["verdict"]["level"] != "failure" and "graph" not in " ".join(report.finding)
    suggested = {(e["cause"], e["effect"]) for e in report.summary["graph"]["suggested"] if e["oriented"]}
    assert suggested == {("old", "damp"), ("big", "damp")}


def test_rules_that_imply_each_other_raise_no_alarm():
    scm = fit(concepts=RULES | {"huge": "rooms > 6", "tiny": "rooms < 3"})
    assert wb.audit(scm, X).findings == ()


def test_a_collider_is_followed_and_the_headline_rests_on_no_graph():
    scm = fit(graph="pc")
    first, second, *_ = wb.report(scm, X).finding
    assert effect(scm, X, "old").effect > 0.1 and effect(scm, X, "old", "direct").effect == 0
    assert first.startswith("The model relies most on damp") and "learned and not confirmed" in second


@pytest.mark.parametrize("learner", ["pc", "ges", "lingam", "notears"])
def test_an_edge_without_a_direction_is_not_followed_in_any_order(learner):
    found = [
        effect(fit(concepts={name: RULES[name] for name in order}, graph=learner), X, "old")
        for order in (["old", "damp"], ["damp", "old"])
    ]
    assert found[0].effect == found[1].effect == 0
    assert found[0].upper == pytest.approx(found[1].upper) and found[0].upper > 0.1


def test_a_mean_over_a_graph_is_called_one_beside_the_score_of_the_edit():
    row = X.query("built > 1950 and damp == 'no' and rooms < 4")[:1]
    case = fit(concepts={name: RULES[name] for name in ("old", "damp")}, graph=[("old", "damp")]).explain(
        row
    )[0]
    old = case.what_ifs[0]
    assert old.on_edit[1] == pytest.approx(claims(row)[0]) and old.after[1] > old.on_edit[1] + 0.05
    assert f"{old.on_edit[1]:.2f}, or {old.after[1]:.2f} (" in case.sentence
    assert "on average over what follows in the graph" in case.sentence


def test_the_commands_say_what_follows_in_a_graph(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    wb.save(fit(graph=[("old", "damp")]), "run.whybox")
    X.query("built < 1950 and damp == 'yes' and rooms < 5")[:1].to_csv("one.csv", index=False)
    given = ["run.whybox", "one.csv", "--model", "truth.households:claims"]
    assert main(["what-if", *given, "--set", "old=0"]) == 0
    assert re.search(r"with damp = 0 in turn.* by the graph", capsys.readouterr().out)
    assert main(["compare", *given, "--other", "truth.households:claims"]) == 0
    assert "graph" in capsys.readouterr().out.splitlines()[0]


def test_a_follower_that_no_edit_can_move_is_not_said_to_follow():
    rng = np.random.default_rng(0)
    late = rng.random(600) < 0.5
    X = pd.DataFrame({"arrears": late * 1, "cap": rng.choice([999, 5000], 600)})
    X["savings"] = np.where(rng.random(600) < 0.1 + 0.8 * late, 600, 2000).clip(max=X["cap"])
    rules = {"late": "arrears == 1", "no reserve": wb.Concept("savings < 1000", change=["savings"])}
    scm = wb.ConceptSCM(
        lambda rows: 0.1 + 0.5 * rows["arrears"] + 0.2 * (rows["savings"] < 1000),
        [("late", "no reserve")],
        constraints=wb.Constraints(require=["savings <= cap"]),
        n_bootstraps=3,
        random_state=0,
    ).fit(X[(X["cap"] > 999) | (X.index % 20 == 0)], rules)
    rows = pd.DataFrame({"arrears": 1, "cap": [999, 5000], "savings": 600})
    answer = scm.what_if(rows, {"late": 0})
    assert answer.followers[:, 1].tolist() == (answer.inputs["savings"] >= 1000).tolist() == [False, True]
    assert answer.edits.to_frame().groupby("row")["achieved"].all().tolist() == [False, True]
