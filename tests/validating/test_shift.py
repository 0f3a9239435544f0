"""A planted shift, whose parts can be worked out on paper."""

import numpy as np
import pytest
from validating.applicants import RULES, applicants, drawn, explained, in_units, risk

import whybox as wb

OLD, NEW = applicants(4000, 1), applicants(4000, 2, freelance=0.7)
GRAPH = [("freelance", "in debt")]
TRUTH = 0.4 * 0.6 * 0.3  # more freelancers, who are more often in debt, which adds to the risk


def parts(found, label=1):
    return found[found["class"] == label].set_index("concept")


@pytest.mark.parametrize(
    "graph, cause, idle", [(GRAPH, "freelance", "in debt"), (None, "in debt", "freelance")]
)
@pytest.mark.parametrize("logged", [False, True])
def test_a_graph_moves_the_credit_to_the_cause(graph, cause, idle, logged):
    scores = risk(OLD), risk(NEW)
    scm = wb.ConceptSCM(None if logged else risk, graph, n_bootstraps=3, random_state=0)
    scm.fit(OLD[:400], RULES, scores=scores[0][:400] if logged else None)
    found = parts(scm.shift(OLD, NEW, scores=scores if logged else None))
    assert found.index[0] == cause and found["change"][cause] == pytest.approx(TRUTH, abs=0.008)
    assert abs(found["change"][idle]) < 0.006
    assert found["change"].sum() == pytest.approx(scores[1].mean() - scores[0].mean())


def test_intervals_cover_and_are_not_wide():
    scm = explained(risk, GRAPH)
    pairs = ((applicants(400, seed), applicants(400, 100 + seed, freelance=0.7)) for seed in range(20))
    lower, upper = np.transpose(
        [parts(scm.shift(*each)).loc["freelance", ["lower", "upper"]].astype(float) for each in pairs]
    )
    assert np.mean((lower < TRUTH) & (upper > TRUTH)) >= 0.8
    assert np.mean(upper - lower) < 0.03  # the standard error is 0.007


def test_what_no_concept_covers_goes_to_the_last_row_and_is_said():
    with pytest.warns(wb.WhyboxWarning, match="age outside"):
        found = explained(risk).shift(OLD, OLD.assign(age=OLD["age"] + 15))
    assert parts(found)["change"].tolist() == pytest.approx([0, 0, 0, 0, 0.05], abs=1e-4)
    assert "explain little" in found.attrs["finding"][1]


def test_the_rate_of_a_decision_adds_up():
    new = applicants(4000, 3, arrears=0.6)
    found = parts(explained(risk, threshold=0.45).shift(OLD, new, "threshold"))
    assert found.index[0] == "arrears" and abs(found["change"]["(other)"]) < 0.01
    assert found["change"].sum() == pytest.approx((risk(new) >= 0.45).mean() - (risk(OLD) >= 0.45).mean())


def test_a_loss_rises_with_a_hard_group_or_for_no_concept():
    scm, rng = in_units(risk, 100), np.random.default_rng(0)
    old, new = (100 * risk(e) + rng.normal(size=len(e)) * (1 + 2 * (e["job"] != "fixed")) for e in (OLD, NEW))
    found = parts(scm.shift(OLD, NEW, y=(old, new)), "loss")["change"]
    assert found.index[0] == "freelance" and found.iloc[0] == pytest.approx(0.4 * (9 - 1), rel=0.15)
    found = parts(scm.shift(OLD, OLD, y=(old, old + 5)), "loss")["change"]
    assert found["(other)"] == pytest.approx(25, rel=0.05) and found[:-1].abs().max() < 0.1


def test_new_values_are_named_and_like_samples_raise_no_alarm():
    scm = explained(lambda rows: risk(rows.fillna({"age": 45})))
    with pytest.warns(wb.WhyboxWarning, match="no old one"):
        found = scm.shift(OLD, OLD.replace({"arrears": {"yes": "Y"}}).assign(age=np.nan))
    told = " ".join(found.attrs["unseen"])
    assert "arrears = 'Y', while none has 'yes'" in told and "an empty age" in told
    assert parts(found).index[0] == "arrears"
    calm = scm.shift(OLD, applicants(4000, 5))
    assert not calm.attrs["unseen"] and "could be chance" in calm.attrs["finding"][0]


def test_outcomes_must_come_as_a_pair():
    with pytest.raises(wb.WhyboxError, match="of the old inputs"):
        explained(risk).shift(OLD, NEW, y=drawn(risk(NEW), 0))
