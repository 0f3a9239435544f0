"""Each check passes a sound fit, and catches the fault that it is for."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score

import whybox as wb
from whybox.checks import checked, recorded
from whybox.maths.remainder import explained_by_the_rest
from whybox.workflows.demos import health

pytestmark = pytest.mark.usefixtures("short_network")


def found(explainer, X, **given):
    return {each.code: each for each in wb.audit(explainer, X, **given).findings}


def refit(world, concepts, graph, **settings):
    return wb.ConceptSCM(world.model, graph, n_bootstraps=3, random_state=0, **settings).fit(
        world.X, concepts
    )


def test_a_sound_fit_passes_every_check(world, scm):
    audit = wb.audit(scm, world.X_test, concepts=world.concepts_test)
    assert len(audit.checks) == 16
    assert audit.findings == () and {check.verdict for check in audit.checks} == {"pass"}


def test_what_could_not_be_checked_is_said(world, logged):
    assert set(found(logged, world.X_test)) == {"no-scores", "no-labels", "surrogate-only"}
    assert "few-rows" in found(logged, world.X_test[:1], scores=world.scores_test[:1])


def test_labels_that_the_inputs_do_not_tell(world, scm):
    findings = found(
        scm, world.X_test, concepts=world.concepts_test.assign(e=world.concepts_test["e"].to_numpy()[::-1])
    )
    assert findings["concepts-misread"].concept == findings["miscalibrated"].concept == "e"


def test_scores_of_another_model(world, logged):
    findings = found(logged, world.X_test, scores=np.random.default_rng(0).uniform(0.3, 0.5, 600))
    assert "low-fidelity" in findings and findings["incomplete"].severity == "failure"


def test_drift(world, scm):
    finding = found(scm, world.X_test.assign(x7=world.X_test["x7"] + 1))["drift"]
    assert finding.severity == "failure" and "'x7'" in finding.message


def test_a_missing_edge(world):
    wrong = refit(world, world.concepts, [edge for edge in world.graph if edge != ("a", "c")])
    findings = found(wrong, world.X_test, concepts=world.concepts_test)
    assert findings["graph-denied"].severity == "failure"
    assert "'a'" in findings["dependent-noise"].message and "'c'" in findings["dependent-noise"].message
    assert "graph-denied" in found(wrong, world.X_test)


def test_soft_concepts_that_smuggle_the_score(world, monkeypatch):
    monkeypatch.setattr("whybox.causal.published.training.STEPS", 300)
    leaky = refit(world, world.concepts[["c", "e"]], [], mechanism="global", concept_weight=0.02)
    assert found(leaky, world.X_test)["leakage"].severity == "failure"


def test_a_concept_labelled_from_the_score(world, logged):
    flagged = world.concepts_test.assign(e=world.scores_test[:, 1] > 0.5)
    assert (
        found(logged, world.X_test, concepts=flagged, scores=world.scores_test)[
            "concept-is-the-score"
        ].concept
        == "e"
    )


def test_concepts_that_imply_each_other_and_a_score_of_their_degree():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.normal(size=1500), "other": rng.normal(size=1500)})
    noisy = X["dose"] + rng.normal(size=1500)
    labels = pd.DataFrame({"high": noisy > 0, "low": noisy <= 0})
    scm = wb.ConceptSCM(lambda X: expit(X["dose"].to_numpy()), [], n_bootstraps=3, random_state=0).fit(
        X, labels
    )
    assert {"outside-support", "matter-of-degree"} <= set(found(scm, X))


def test_edits_that_miss_or_that_the_surrogate_gets_wrong(world, scm):
    sound = recorded(scm, world.X_test, world.concepts_test)
    opposite = 2 * sound.engine.before[sound.row] - sound.answers.after
    faulty = replace(sound, answers=replace(sound.answers, achieved=sound.concept < 2, after=opposite))
    assert [each.code for each in checked(faulty).findings] == ["edits-missed", "surrogate-disagrees"]


def test_a_withheld_concept_is_proposed(world, scm):
    kept = world.concepts.drop(columns="d")
    lacking = refit(world, kept, [edge for edge in world.graph if "d" not in edge])
    first = wb.propose(lacking, world.X, concepts=kept)[0]
    accuracy = balanced_accuracy_score(world.concepts["d"], first.values)
    assert accuracy > 0.93 and first.gain > 0.1
    assert all(each.gain < first.gain / 2 for each in wb.propose(scm, world.X, concepts=world.concepts))


def test_a_withheld_rule_is_spelled_out():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"amount": rng.uniform(0, 100, 2000), "shop": rng.choice(["web", "mall", "phone"], 2000)}
    )
    X["night"] = rng.integers(2, size=2000)
    scores = expit(3 * ((X["amount"] > 60) & (X["shop"] == "web")) + X["night"] - 2)
    scm = wb.ConceptSCM(graph=[], n_bootstraps=3, random_state=0).fit(X, ["night"], scores=scores)
    first = wb.propose(scm, X, scores=scores)[0]
    assert re.fullmatch(r"amount >=? (59|60|61) and shop == 'web'", first.description)
    assert first.completeness_after > 0.9
    assert "incomplete" in found(scm, X, scores=scores)
    scm.fit(X, ["night", {"new": first.description}], scores=scores)
    assert "incomplete" not in found(scm, X, scores=scores)


@pytest.mark.filterwarnings("error::whybox.WhyboxWarning")
def test_the_health_demo(tmp_path, capsys, monkeypatch):
    monkeypatch.undo()
    health.run(tmp_path)
    assert capsys.readouterr().out.count("Measured on the black box.") == 3
    assert "high cholesterol" in (tmp_path / "health.html").read_text()
    assert len(wb.load(tmp_path / "health.whybox").concept_names_) == 5


def test_a_low_completeness_is_measured_again_with_each_row_left_out_in_turn():
    rng, design = np.random.default_rng(0), np.ones((60, 4))
    design[:, 1:] = rng.random((60, 3)) < [0.5, 0.3, 0.1]
    linked = design @ [[0], [1], [1], [1]] + rng.normal(0, 0.7, (60, 1))
    others = [np.delete(np.arange(60), at) for at in range(60)]
    guesses = np.array(
        [design[at] @ np.linalg.lstsq(design[rest], linked[rest])[0] for at, rest in enumerate(others)]
    )
    assert explained_by_the_rest(design, linked) == pytest.approx(
        1 - np.mean((guesses - linked) ** 2) / linked.var()
    )
