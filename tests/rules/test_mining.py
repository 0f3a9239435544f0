"""Discovery on tables, against planted models."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from rules.lending import applicants
from scipy.special import expit, softmax

import whybox as wb
from whybox.domains.table.cells import Cells
from whybox.domains.table.rules.binning import Binned, column_of
from whybox.domains.table.rules.files import read_toml
from whybox.domains.table.rules.language import Expression
from whybox.domains.table.rules.search import Search

PLANTED = {
    "share > 0.8": 1.5,
    "job == 'temporary'": 1.2,
    "years.isna()": 1.5,
    "age < 40 and income < 50": 2.0,
}


@pytest.fixture(scope="module", autouse=True)
def few_probes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("whybox.domains.table.families.probes.SHUFFLED", 2500)
        patch.setattr("whybox.domains.table.families.probes.TRIALS", 150)
        yield


def risk(X):
    return expit(sum(weight * Expression(rule).holds(X) for rule, weight in PLANTED.items()) - 2)


def plain(rows=400, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(0, 10, (rows, 3)).round(2), columns=list("abc"))


def discover(model, X, *arguments, **settings):
    return wb.ConceptDiscovery(model, *arguments, **{"random_state": 0} | settings).fit(X)


def recovers(finder, X, rules):
    """Each rule or its opposite is found, on all but a row in a hundred, and nothing else is."""
    found = finder.transform(X).to_numpy() == 1
    agreement = [(found == Expression(rule).holds(X)[:, None]).mean(axis=0) for rule in rules]
    return found.shape[1] == len(rules) and all(np.abs(each - 0.5).max() > 0.49 for each in agreement)


@pytest.fixture(scope="module")
def lending(few_probes):
    X, shown = applicants(), []

    def model(rows):
        shown.append(rows)
        return risk(rows)

    finder = discover(model, X, constraints=wb.Constraints(require=["amount <= price"], fixed=["age"]))
    return finder, X, pd.concat(shown)


def test_planted_rules_are_found_as_they_were_written(lending):
    assert set(lending[0].descriptions_) == set(PLANTED)
    assert lending[0].flows_.is_monotonic_decreasing


def test_every_row_that_the_model_sees_is_possible(lending):
    finder, _, shown = lending
    assert len(shown) == finder.record_.queries and (shown.amount <= shown.price).all()
    np.testing.assert_allclose(shown.share, shown.amount / shown.price, atol=6e-4)
    assert (shown[["rents", "owns", "lodges"]].sum(axis=1) == 1).all()
    assert (shown.groupby("school")["school years"].nunique() == 1).all()


def test_the_rules_are_renamed_stored_and_distilled(lending, tmp_path):
    finder, X, _ = lending
    wb.save(finder, tmp_path / "run.whybox")
    again = wb.load(tmp_path / "run.whybox", risk)
    assert again.explain(X[:50]).to_json() == finder.explain(X[:50]).to_json()
    assert again.constraints == finder.constraints
    again.rename({f"c{finder.descriptions_.index('share > 0.8')}": "large loan"})
    assert again.rules_["large loan"] == wb.Concept("share > 0.8", reason="share is over 0.8")
    assert again.locate(X)["large loan"] == ["price", "amount", "share"]
    scm = wb.ConceptSCM(risk, [], constraints=again.constraints, n_bootstraps=3).fit(X, again.rules_)
    answers = (each.what_if(X[:50], {"large loan": 0}).after for each in (scm, again))
    np.testing.assert_allclose(*answers)
    assert scm.completeness_ > 0.99
    best = wb.match_concepts(again, X, pd.DataFrame({"stretched": X.share > 0.8})).iloc[0]
    assert (best["concept"], best["agreement"]) == ("large loan", 1)


def test_a_sound_discovery_passes_its_audit_and_is_reported(lending):
    X = applicants(200, seed=1)
    made = wb.report(lending[0], X)
    assert not made.audit.findings and made.audit.figures["completeness"] == pytest.approx(1)
    assert made.audit.figures["borne_out"] == pytest.approx(1)
    assert "[age < 40 and income < 50]: on average over 200 rows, it raises" in made.finding[0]
    assert "job fixed, not temporary" in made.to_html() and "Image" not in made.to_html()
    assert "job fixed, not temporary" not in wb.report(lending[0], X[:60], rows=False).to_html()


@pytest.mark.parametrize("seed", range(2))
def test_a_near_copy_is_in_no_rule_even_if_the_model_glances_at_it(seed):
    """The total goes with the answer better than any one cause does."""
    X = plain(seed=seed)
    noise = np.random.default_rng(seed).normal(0, 0.02, (2, len(X)))
    X = X.assign(copy=X.a + noise[0], total=X.sum(axis=1) + noise[1]).iloc[:, ::-1]
    finder = discover(lambda X: expit((X.a + X.b + X.c + X.total / 50) / 3 - 5), X, 3, random_state=seed)
    assert {name for each in finder.descriptions_ for name in Expression(each).columns} == set("abc")


@pytest.mark.parametrize("read", ["fine", "rounded"])
def test_of_a_number_and_its_rounded_copy_the_one_that_is_read_is_named(read):
    X = pd.DataFrame({"fine": plain().a * 5, "other": plain().b}).assign(rounded=lambda X: X.fine.round())
    finder = discover(lambda X: expit(np.sqrt(X[read]) - 4), X, 5)
    assert len(finder.constraints_.formulas) == 1
    assert {name for each in finder.descriptions_ for name in Expression(each).columns} == {read}


def test_the_audit_fails_rules_that_miss_causes_or_only_go_with_the_answer():
    def codes(finder, X):
        return {each.code: each.severity for each in wb.audit(finder, X).findings}

    X = plain().assign(copy=lambda X: X.a + np.random.default_rng(1).normal(0, 0.1, len(X)))
    read = ["a"]
    proxy = discover(lambda X: expit(2.0 * (X[read[-1]] > 7) - 1), X)
    read.append("copy")
    proxy.blackbox_.has_changed = lambda: False  # which would stop the audit before it judges
    assert codes(proxy, X).items() >= {"unconfirmed": "failure", "idle-concept": "warning"}.items()
    waves = discover(lambda X: expit(np.sin(4 * X.a) + np.sin(4 * X.b) + np.sin(4 * X.c)), X, 1)
    assert codes(waves, X)["concepts-miss-something"] == "failure"


@pytest.mark.parametrize(
    "rules",
    [
        ["a > 7 or b < 2 or c > 9"],
        ["a > 8 and b > 1"],
        ["a > 2 and b > 2 and c > 2"],
        ["a > 3 and a < 6", "c > 5"],
        ["a > 9", "b > 9", "c > 5"],
    ],
)
def test_causes_share_a_rule_only_if_they_act_together(rules):
    finder = discover(lambda X: expit(sum(X.eval(rule) * 1.0 for rule in rules) - 1), plain())
    assert recovers(finder, plain(), rules), finder.descriptions_


def test_either_of_two_rules_may_decide_a_label():
    finder = discover(lambda X: X.eval("(a > 6 and b > 6) or c > 8"), plain())
    assert recovers(finder, plain(), ["a > 6 and b > 6", "c > 8"]), finder.descriptions_


def test_a_rare_flag_that_decides_its_rows_is_found():
    X = plain(1500).assign(flag=np.arange(1500) % 100 == 0)
    finder = discover(lambda X: expit(6.0 * X.flag + (X.a > 7) - 3), X)
    assert set(finder.descriptions_) == {"flag == True", "a > 7"}


def test_dates_infinities_and_codes_are_written_as_the_table_has_them():
    X = applicants(300)[["opened"]].assign(ratio=plain(300).a.where(lambda a: a < 8, np.inf))
    X["code"] = pd.Categorical(np.arange(300) % 5)
    rules = ["opened >= '2023-01-01'", "ratio > 8", "code in [1, 3]"]
    finder = discover(lambda X: expit(sum(Expression(each).holds(X) * 1.0 for each in rules) - 1), X)
    assert recovers(finder, X, rules) and {rules[0], rules[2]} < set(finder.descriptions_)


@pytest.mark.parametrize(
    ("answers", "kind"),
    [
        (lambda a, b: softmax(np.column_stack([3 * a, 3 * b, 1 + 0 * a]), axis=1), None),
        (lambda a, b: np.array(["none", "first", "second", "both"])[a + 2 * b], None),
        (lambda a, b: 1e5 + 3e4 * a - 2e4 * b, "quantity"),
        (lambda a, b: expit(np.column_stack([3 * a - 1, 3 * b - 1])), "multilabel"),
    ],
)
def test_every_kind_of_answer(answers, kind):
    X = plain(200)
    box = wb.BlackBox(lambda X: answers(*(np.array([X.a > 7, X.b <= 3]) * 1)), output_kind=kind)
    finder = discover(box, X)
    assert set(finder.descriptions_) >= {"a > 7", "b <= 3"}
    assert not wb.report(finder, X).audit.failed


@pytest.mark.parametrize("convert", [pl.from_pandas, pd.DataFrame.to_numpy])
def test_the_model_gets_the_table_in_its_own_type(convert):
    X = convert(plain())

    def model(rows):
        assert type(rows) is type(X)
        return expit(2.0 * (np.asarray(rows)[:, 1] > 7) - 1)

    finder = discover(model, X)
    np.testing.assert_array_equal(finder.transform(X)["c0"], plain().b > 7)
    assert (np.asarray(finder.what_if(X, {"c0": 0}).inputs)[:, 1] <= 7).all()


@pytest.mark.parametrize("budget", [200, 2000])
def test_a_budget_is_kept(budget):
    finder = discover(lambda X: expit(4.0 * (X.a > 5) - 2), plain(), max_queries=budget)
    assert finder.record_.queries <= budget and Expression(finder.descriptions_[0]).columns == ["a"]


def test_runs_with_other_seeds_agree():
    assert discover(lambda X: expit(4.0 * (X.a > 5) - 2), plain(), n_runs=2).record_.consistency > 0.95


def test_a_constant_model_has_no_rule():
    with pytest.warns(wb.WhyboxWarning, match="No concept"):
        finder = discover(lambda X: np.full(len(X), 0.3), plain())
    assert finder.rules_ == {} and wb.report(finder, plain()).audit.findings[0].code == "constant-model"


@pytest.mark.parametrize("seed", range(12))
def test_a_rule_means_what_the_search_measured(seed):
    """On every kind of column, its text picks the rows of its bins, and its gain is a regression's."""
    rng, X = np.random.default_rng(seed), applicants(300, seed)
    X = X.assign(job=X.job.where(rng.random(300) < 0.9), **{"it's `odd`": X.school.str.replace("o", "'\\")})
    cells, names = Cells.of(X), X.columns[[seed, (seed + 4) % 14, (seed + 9) % 14]]
    target = sum(rng.normal(size=300)[cells.codes([name])] for name in names)
    rows = Binned([column_of(cells, name, target[:, None]) for name in names])
    known = np.column_stack([np.ones(300), rng.random(300) < 0.5])
    found = Search(rows, target[:, None], np.linalg.qr(known)[0], 1.0).best()
    holds = Expression(found.rule.text).holds(X)
    np.testing.assert_array_equal(holds, found.holds(rows))
    left = [np.linalg.lstsq(each, target)[1][0] for each in (known, np.column_stack([known, holds]))]
    assert found.gain == pytest.approx((left[0] - left[1]) / target.var() / 300) and len(found.parts) <= 3


def two_causes(X):
    return expit(2.0 * (X["a\nb"] > 7) + 2.0 * (X.total > 12) - 2)


def test_the_commands_lead_from_discover_through_rename_to_distill(whybox, tmp_path):
    X = plain().rename(columns={"a": "a\nb"}).assign(total=lambda X: X.b + X.c, outcome="?")
    X.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "given.toml").write_text('[constraints]\nfixed = ["c"]')
    flags, rules = (tmp_path / "t.csv", "--model", f"{__name__}:two_causes"), tmp_path / "run.toml"
    flags += ("--ignore", "outcome")
    done = whybox("discover", *flags, "--constraints", tmp_path / "given.toml", "-o", tmp_path / "run.whybox")
    assert done.code == 0 and "total > 12" in done.out and (tmp_path / "run.html").exists(), done.err
    found, constraints = read_toml(rules)
    assert found == wb.load(tmp_path / "run.whybox").rules_ and len(constraints.derived) == 1
    assert constraints.fixed == ["c"] and "% of rows have it, and it moves" in rules.read_text()
    assert whybox("explain", tmp_path / "run.whybox", *flags[:3]).out.count(", not ") > 100
    assert whybox("discover", *flags, "-o", rules).code == 0 and read_toml(rules)[0] == found
    rules.write_text(renamed := rules.read_text().replace("concepts.c0", 'concepts."large sum"'))
    assert whybox("distill", *flags, "--concepts", rules, "-o", tmp_path / "named.whybox").code == 0
    assert wb.load(tmp_path / "named.whybox").concept_names_ == ["large sum", "c1"]
    assert whybox("discover", *flags, "-o", rules).code == 2 and rules.read_text() == renamed
