import numpy as np
import pandas as pd
import pytest
from advice.planted import fit
from scipy.special import expit

import whybox as wb
from benchmarks.replay.reader import Reader
from whybox.domains.table.constraints.codes import special_codes
from whybox.domains.table.rules.files import read_toml, write_toml

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
RNG = np.random.default_rng(0)
GAP = np.where(RNG.random(600) < 0.25, RNG.choice([-5, 999], 600), RNG.integers(0, 36, 600))
X = pd.DataFrame({"gap": GAP, "debt": 100 * RNG.integers(0, 90, 600)})
RULES = {"recent": "0 <= gap < 6", "indebted": "debt > 5000"}
COLUMNS = {
    "gap": wb.Column(
        "the time since a late payment", "months", {-5: "no record", 999: "never late"}, (0, 24)
    ),
    "debt": wb.Column("the debt", "€", range=(1000, 9000), cost=2),
}


def model(rows):
    gap = rows.gap.replace({-5: -10, 999: 60})
    return expit(rows.debt / 3000 - gap / 10).to_numpy()


@pytest.fixture(scope="module")
def scm():
    return fit(model, RULES, X, constraints=wb.Constraints(may_change=list(X), columns=COLUMNS))


def test_every_sentence_has_the_labels_units_and_codes(scm, tmp_path):
    wb.save(scm, tmp_path / "run.whybox")
    again, rows = (
        wb.load(tmp_path / "run.whybox", model),
        pd.DataFrame({"gap": [-5, 1], "debt": [4000, 8000]}),
    )
    reasons, explained = again.reasons(rows, 1).groupby("row").reason.agg(" ".join), again.explain(rows)
    assert reasons[0].startswith("The time since a late payment is “no record”, wh")
    assert "payment is 1 month, lower than" in reasons[1] and "The debt is €8,000, higher" in reasons[1]
    assert ", not “no record”" in explained[0].sentence and "the debt at €" in explained[1].sentence
    assert "months (not 1 month)" in again.recourse(rows, 0).sentences[1]
    assert "the debt is €8,000, higher" in str(explained[1].drivers)
    page = wb.report(again, X[:80]).to_html()
    reader = Reader(lambda rows: np.column_stack([1 - model(rows), model(rows)]), [0, 1], X, COLUMNS)
    replays = [holds for _, holds in reader.page(page)]
    assert "<dt>the debt</dt><dd>€" in page and len(replays) > 50 and all(replays)


def test_ranges_bind_edits_and_advice(scm):
    edited = [
        *(each.inputs for each in scm.recourse(X, 0, 2).options),
        scm.what_if(X, {"indebted": 0}).inputs,
    ]
    for new in [*edited, scm.what_if(X, {"recent": 0}).inputs]:
        assert not new.equals(X) and (new.debt[new.debt != X.debt] >= 1000).all()
        assert not new.gap[new.gap != X.gap].between(25, 998).any()


@pytest.mark.parametrize("columns", [{}, COLUMNS], ids=["found", "stated"])
def test_advice_leads_neither_into_nor_out_of_a_code(columns):
    scm = fit(model, RULES, X, constraints=wb.Constraints(may_change=["gap"], columns=columns))
    steps = scm.recourse(X, 0).to_frame()
    assert len(steps) > 50 and steps[["old", "new"]].stack().between(0, 35).all()


def mixed(code, share, amounts):
    return np.where(RNG.random(2000) < share, code, amounts).astype(float)


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        (mixed(-1, 0.3, RNG.lognormal(8, 1, 2000)), [-1]),
        (mixed(RNG.choice([77, 88, 99], 2000), 0.6, RNG.integers(1, 31, 2000)), [77, 88, 99]),
        (mixed(-9, 0.05, RNG.integers(0, 3, 2000)), [-9]),
        (mixed(0, 0.1, RNG.normal(700, 60, 2000).round()), [0]),  # a credit score
        (mixed(0, 0.4, RNG.integers(1000, 20_000, 2000)), []),  # savings
        (mixed(0, 0.95, RNG.integers(9000, 9500, 2000)), []),  # a windfall
        (RNG.normal(size=2000).clip(-2, 2), []),
        (RNG.choice([12.0, 24, 36, 48, 60, 120], 2000), []),
        (RNG.integers(-3, 30, 2000) * 1.0, []),
        (np.append(RNG.normal(size=2000), 50), []),
    ],
)
def test_a_frequent_value_that_lies_apart_is_a_code_and_no_other_is(cells, codes):
    assert special_codes(cells, wb.Column()) == codes
    assert special_codes(cells, wb.Column(range=(-10, 10**6))) == []


def test_a_column_whose_values_all_have_words_holds_categories_that_advice_may_move():
    table, words = X.assign(debt=X.debt // 4500), wb.Column(special={0: "low", 1: "high"})
    free = wb.Constraints(may_change=["debt"], columns={"debt": words})
    scm = fit(lambda rows: 0.2 + 0.6 * rows.debt, {"indebted": "debt == 1"}, table, constraints=free)
    assert scm.recourse(table[table.debt == 1], 0).sentences[0].startswith("With debt “low” (not “high”)")


def test_a_toml_file_keeps_it_and_discover_drafts_it(whybox, tmp_path):
    write_toml(tmp_path / "c.toml", RULES, wb.Constraints(columns=COLUMNS))
    assert read_toml(tmp_path / "c.toml")[1].columns == COLUMNS
    X.to_csv(tmp_path / "t.csv", index=False)
    line = "discover", tmp_path / "t.csv", "--model", "advice.test_dictionary:model"
    assert whybox(*line, "-o", tmp_path / "d.whybox").code == 0
    assert read_toml(tmp_path / "d.toml")[1].columns["gap"] == wb.Column(
        "gap", "", {-5: "", 999: ""}, (0, 35)
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"gap": {"lable": "x"}}, "Did you mean 'label'"),
        ({"gap": {"range": [5, 1]}}, "In the column 'gap': Expected range"),
        ({"gap": {"cost": 0}}, "positive"),
        ({"gap": {"special": [-5]}}, "map codes to words"),
        ({"gap": "the gap"}, "Expected a Column"),
        ({"gaps": {}}, "Did you mean 'gap'"),
        ({"gap": {"label": "x"}, "debt": {"label": "x"}}, "Two columns"),
    ],
)
def test_a_bad_entry_is_named(columns, message):
    with pytest.raises(wb.WhyboxError, match=message):
        fit(model, RULES, X, constraints=wb.Constraints(columns=columns))
