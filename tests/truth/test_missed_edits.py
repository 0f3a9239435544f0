"""An edit that missed dilutes no effect, and hides no reason."""

import numpy as np
import pytest
from truth.households import effect, fit, households

import whybox as wb

# A third of the houses are listed, and nothing can be done about their damp.
X = households().assign(listed=lambda X: (X.index % 3 == 0) & (X.damp == "yes"))
STUCK = wb.Constraints(require=["not listed or damp == 'yes'"])
RULES = {"damp": "damp == 'yes'", "big": "rooms > 4"}

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")


def model(rows, weight=0.5):
    return (0.1 + weight * (rows.damp == "yes") + 0.1 * (rows.rooms > 4)).to_numpy()


@pytest.fixture(scope="module")
def scm():
    return fit(model, X, RULES, constraints=STUCK)


def test_an_effect_rests_on_the_edits_that_worked_and_says_how_many(scm):
    assert (scm.what_if(X, {"damp": 0}).achieved == ~X.listed).all()
    found = effect(scm, X, "damp")
    assert found.effect == pytest.approx(0.5) and found.inputs == (~X.listed).sum()
    assert scm.attributions(X).damp.mean() == pytest.approx(0.5)
    assert f"over {found.inputs} rows" in wb.report(scm, X).finding[0]


def test_so_do_comparisons_gaps_and_flows(scm):
    line = wb.compare(scm, lambda rows: model(rows, 0.2), X).iloc[1]
    assert (line.effect, line.other, line.inputs) == pytest.approx((0.5, 0.2, (~X.listed).sum()))
    assert scm.gaps(X, by=X.damp).groupby("class").share.sum().tolist() == pytest.approx([1, 1])
    assert scm.flows_["damp"] == pytest.approx(fit(model, X, RULES).flows_["damp"], rel=0.1)


def test_a_detected_ordering_blocks_no_edit_and_its_other_column_stays_outside_the_concept():
    rng = np.random.default_rng(0)
    table = X.assign(lets=X.rooms - rng.binomial(X.rooms, 0.1))
    scm = fit(lambda rows: (rows.lets / 10 + rows.rooms / 100).to_numpy(), table, {"big": RULES["big"]})
    answer = scm.what_if(table, {"big": 0})
    assert answer.achieved.all() and answer.inputs.lets.equals(np.minimum(table.lets, answer.inputs.rooms))
    assert scm.locate(table)["big"] == ["rooms", "lets"]
    assert "lets" in [each["column"] for each in wb.report(scm, table).summary["uncovered"]]


def test_the_reason_stays_and_is_marked_as_an_estimate(scm):
    first = scm.reasons(X, against=1).query("rank == 1").set_index("row")
    assert (first.concept == "damp").all() and len(first) == (X.damp == "yes").sum()
    assert ((first.measured_on == "surrogate") == X.listed[first.index]).all()
    np.testing.assert_allclose(first.effect, 0.5)
    assert "No edit could change damp." in scm.explain(X[X.listed][:1])[0].sentence


def banded():
    rng, table = np.random.default_rng(1), households()
    table["era"] = np.select([table.built < 1920, table.built < 1970], ["early", "middle"], "late")
    return table.assign(rewired=table.built + rng.integers(0, 25, len(table)))


def test_the_band_of_a_pushed_column_follows():
    table = banded()
    edited = fit(model, table, {"safe": "rewired >= 1950"}).what_if(table, {"safe": 0})
    assert edited.achieved.all() and (edited.inputs.built <= edited.inputs.rewired).all()
    assert set(edited.inputs.era[edited.inputs.built < 1970]) == {"early", "middle"}


def test_advice_changes_the_freed_column_of_a_tie():
    table = banded().drop(columns="rewired")
    scm = fit(
        lambda rows: (2030 - rows.built).to_numpy() / 170,
        table,
        RULES,
        constraints=wb.Constraints(may_change=["era"]),
    )
    advice = scm.recourse(table[:80], to=0)
    moved = advice.inputs.built != table.built[:80]
    assert moved.any() and (advice.inputs.era != table.era[:80])[moved].all()
    assert all("With era" in each for each in np.array(advice.sentences)[moved])
