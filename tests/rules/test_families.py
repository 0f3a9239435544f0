"""Discovery on tables, against planted models."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from rules.lending import applicants
from scipy.special import expit, softmax

import whybox as wb
from whybox.domains.table.association import related_columns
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


def risk(X):
    return expit(sum(weight * Expression(rule).holds(X) for rule, weight in PLANTED.items()) - 2)


def plain(rows=400, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(0, 10, (rows, 3)).round(2), columns=list("abc"))


def related(stem, count, rows=600, noise=0.3, seed=0):
    rng = np.random.default_rng([seed, ord(stem)])
    return pd.DataFrame(rng.normal(size=(rows, 1)) + rng.normal(0, noise, (rows, count))).add_prefix(stem)


def discover(model, X, *arguments, **settings):
    return wb.ConceptDiscovery(model, *arguments, **{"random_state": 0} | settings).fit(X)


def recovers(finder, X, rules):
    """One concept's levels tell each rule, on all but a row in a hundred. There is no other."""
    found = finder.transform(X)

    def errors(rule, name):
        return pd.crosstab(found[name], Expression(rule).holds(X)).min(axis=1).sum() / len(X)

    return found.shape[1] == len(rules) and all(min(errors(e, n) for n in found) < 0.01 for e in rules)


def levels(finder):
    return {value for values in finder.concept_values_.values() for value in values}


def reads(finder):
    return sorted(map(sorted, finder.families_["reads"]))


@pytest.fixture(scope="module")
def lending():
    X, shown = applicants(), []

    def model(rows):
        shown.append(rows)
        return risk(rows)

    finder = discover(model, X, constraints=wb.Constraints(require=["amount <= price"], fixed=["age"]))
    return finder, X, pd.concat(shown)


def test_planted_rules_are_found_as_they_were_written(lending):
    finder, X, _ = lending
    assert recovers(finder, X, PLANTED) and finder.flows_.idxmax() == "c0"
    assert levels(finder) >= {"share over 0.8", "job temporary", "years empty", "years not empty"}
    assert reads(finder) == [["age", "income"], ["amount", "price", "share"], ["job"], ["years"]]


def test_every_row_that_the_model_sees_is_possible(lending):
    finder, _, shown = lending
    assert len(shown) == finder.record_.queries and (shown.amount <= shown.price).all()
    np.testing.assert_allclose(shown.share, shown.amount / shown.price, atol=6e-4)
    assert (shown[["rents", "owns", "lodges"]].sum(axis=1) == 1).all()
    assert (shown.groupby("school")["school years"].nunique() == 1).all()


def test_the_families_are_renamed_stored_and_distilled(lending, tmp_path):
    finder, X, _ = lending
    wb.save(finder, tmp_path / "run.whybox")
    again = wb.load(tmp_path / "run.whybox", risk)
    assert again.explain(X[:50]).to_json() == finder.explain(X[:50]).to_json()
    assert again.constraints == finder.constraints
    again.rename({f"c{finder.descriptions_.index('share')}": "loan"})
    assert again.rules_["loan"].levels["share over 0.8"] == "share > 0.8"
    assert again.locate(X)["loan"] == ["income", "price", "amount", "share"]  # income may follow
    scm = wb.ConceptSCM(risk, [], constraints=again.constraints, n_bootstraps=3).fit(X, again.rules_)
    answers = (each.what_if(X[:50], {"loan": "share up to 0.8"}).inputs for each in (scm, again))
    pd.testing.assert_frame_equal(*answers)
    assert scm.completeness_ > 0.99
    best = wb.match_concepts(again, X, pd.DataFrame({"stretched": X.share > 0.8})).iloc[0]
    assert (best["concept"], best["agreement"], best["inverted"]) == ("loan", 1, False)


def test_a_sound_discovery_passes_its_audit_and_is_reported(lending):
    X = applicants(200, seed=1)
    made = wb.report(lending[0], X)
    assert not made.audit.findings and made.audit.figures["completeness"] == pytest.approx(1)
    assert made.audit.figures["borne_out"] == pytest.approx(1, abs=0.05)
    assert "on average over 200 rows, it raises" in made.finding[0]
    assert "job fixed, not temporary" in made.to_html() and "Image" not in made.to_html()
    assert "job fixed, not temporary" not in wb.report(lending[0], X[:60], rows=False).to_html()


def test_flows_and_transitions_are_those_of_setting_each_level():
    X = plain()
    finder = discover(lambda X: expit(X.a - 5), X)
    values, shares = finder.concept_values_["c0"], finder.transform(X)["c0"].value_counts(normalize=True)
    after = np.array([finder.what_if(X, {"c0": each}).after for each in values])
    means, shares = after.mean(axis=1), shares[values].to_numpy()
    assert len(values) == 5 and (np.diff(means[:, 1]) > 0).all()
    flow = np.sum(shares[:, None] * means * np.log(means / (shares @ means)))
    assert finder.flows_["c0"] == pytest.approx(flow, rel=0.1)
    moved = finder.transitions(X).to_frame().set_index(["value", "from", "to"])["share"]
    np.testing.assert_allclose([moved[e, 0, 1] for e in values], (after[:, X.a <= 5, 1] > 0.5).mean(axis=1))
    assert wb.plot(finder.transitions(X)).axes


def test_columns_that_go_together_are_one_family_which_says_what_is_read():
    X = pd.concat([related("p", 9), related("q", 4), plain(600)], axis=1)
    assert [each for each in related_columns(Cells.of(X)) if each[1:]] == [
        [*X.columns[:9]],
        [*X.columns[9:13]],
    ]
    finder = discover(lambda X: expit(X.p3 + X.p5 / 2 - X.q1), X)
    assert reads(finder) == [["p3", "p5"], ["q1"]] and finder.descriptions_ == ["p3 and p5", "q1"]
    assert finder.locate(X) == {"c0": [*X.columns[:9]], "c1": [*X.columns[9:13]]}


def test_the_next_family_is_the_one_that_adds_most():
    """`b` has a larger effect than `c`, but `a` tells a quarter of it already."""
    a, other, c = (plain(2000) > [5, 7.5, 5]).to_numpy().T
    X = pd.DataFrame({"a": a, "b": a != other, "c": c}) * 1
    finder = discover(wb.BlackBox(lambda X: 2 * X.a + 1.07 * X.b + X.c, output_kind="quantity"), X)
    assert finder.descriptions_ == ["a", "c", "b"] and finder.flows_["c2"] > finder.flows_["c1"]


def test_a_family_in_which_too_many_columns_matter_is_split():
    X = pd.concat([related("p", 5), related("q", 5)], axis=1) + related("r", 1, noise=0).to_numpy() * 2
    assert len(related_columns(Cells.of(X))) == 1
    assert reads(discover(lambda X: expit(X.mean(axis=1)), X)) == [[*X.columns[:5]], [*X.columns[5:]]]


def test_a_block_of_empty_cells_is_one_level():
    X = related("p", 9, noise=9).mask(np.tile(np.arange(600)[:, None] % 6 == 0, 9))
    finder = discover(lambda X: expit(3.0 * X.isna().any(axis=1) - 1), X)
    filled, empty = finder.concept_values_["c0"]
    assert len(finder.rules_) == 1 and finder.what_if(X, {"c0": empty}).inputs.isna().all(axis=None)
    assert finder.what_if(X, {"c0": filled}).inputs.notna().all(axis=None)


@pytest.mark.parametrize("curve", [np.log, lambda ratio: 2.0 * (ratio > 1.5)])
def test_a_ratio_that_is_no_column_is_found(curve):
    finder = discover(lambda X: expit(curve(X.a / X.b) - X.c / 5), plain() + 1)
    assert reads(finder) == [["a", "b"], ["c"]]
    assert all(each.startswith(("a / b", "b / a", "c ")) for each in levels(finder))


def test_columns_that_only_add_up_are_no_ratio():
    assert reads(discover(lambda X: expit(X.a - X.b), plain() + 1)) == [["a"], ["b"]]


def test_codes_are_no_quantities_and_the_dictionary_words_the_levels():
    X = pd.DataFrame({"since": np.where(np.arange(600) % 4, np.arange(600) % 25, -7)})
    entry = wb.Column("last inquiry", "months", {-7: "none"})
    finder = discover(
        lambda X: expit(2.0 * X.since.between(0, 6) - 1.0 * (X.since < 0)),
        X,
        constraints=wb.Constraints(columns={"since": entry}),
    )
    assert finder.descriptions_ == ["last inquiry"]
    assert finder.concept_values_["c0"] == [
        f"last inquiry {e}" for e in ("up to 6 months", "over 6 months", "“none”")
    ]


@pytest.mark.parametrize("seed", range(2))
def test_levels_part_any_rows_as_pandas_reads_them(seed):
    """The model responds to columns of every kind. Later rows have new categories, gaps and extremes."""
    rng, X = np.random.default_rng(seed), applicants(400, seed)
    X = X.assign(
        opened=X.opened.dt.tz_localize(None),
        job=X.job.where(rng.random(400) < 0.9),
        code=np.where(X.age < 30, 9999, X.age % 17),
    )
    names = ["job", "years", "code", "opened", "owns", "school", "income"][seed % 2 :]
    effects = {
        n: dict(zip(X[n].unique(), np.sin(pd.Series(X[n].unique()).rank() ** 0.5 * 2), strict=True))
        for n in names
    }
    finder = discover(
        lambda X: expit(sum(X[n].astype(object).map(effects[n]).fillna(1.0) for n in names) + 2 * X.rents), X
    )
    new = X.assign(
        job="new", school=X.school.where(X.age > 40, "new"), income=X.income * rng.choice([-1e9, 1], 400)
    )
    new = new.mask(rng.random(new.shape) < 0.2)
    with pytest.warns(wb.WhyboxWarning, match="as none in the fit had"):
        found = finder.transform(new)
    for name, concept in finder.rules_.items():
        met = pd.DataFrame({value: new.eval(rule, engine="python") for value, rule in concept.levels.items()})
        assert (
            2 <= met.shape[1] <= 5
            and (met.sum(axis=1) == 1).all()
            and (met.idxmax(axis=1) == found[name]).all()
        )


def test_a_one_hot_group_is_one_column_of_categories():
    X = pd.get_dummies(pd.DataFrame({"job": list("abcdef") * 50}), dtype=int)
    finder = discover(lambda X: expit(2.0 * (X.job_a + X.job_b) - X.job_c), X)
    assert finder.descriptions_ == ["job"] and finder.concept_values_["c0"] == [
        "job c",
        "job d, e or f",
        "job a or b",
    ]


def test_a_near_copy_only_follows_even_if_the_model_glances_at_it():
    X = plain().assign(copy=lambda X: X.a + np.random.default_rng(1).normal(0, 0.02, len(X))).iloc[:, ::-1]
    finder = discover(lambda X: expit((X.a + X.b + X["copy"] / 50) / 3 - 3), X)
    assert reads(finder) == [["a"], ["b"]] and ["copy"] in finder.families_["follows"].tolist()


@pytest.mark.parametrize("read", ["fine", "rounded"])
def test_of_a_number_and_its_rounded_copy_the_one_that_is_read_is_named(read):
    X = pd.DataFrame({"fine": plain().a * 5, "other": plain().b}).assign(rounded=lambda X: X.fine.round())
    finder = discover(lambda X: expit(np.sqrt(X[read]) - 4), X, 5)
    assert len(finder.constraints_.formulas) == 1
    assert reads(finder) == [[read]]


def test_the_audit_fails_rules_that_miss_causes_or_only_go_with_the_answer():
    def codes(finder, X):
        return {each.code: each.severity for each in wb.audit(finder, X).findings}

    X = plain().assign(copy=lambda X: X.a + np.random.default_rng(1).normal(0, 4, len(X)))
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
        ["a > 6 and b > 6", "c > 8"],
        ["a > 5 and b > 5 and c > 5"],
        ["(a > 5) != (b > 5)"],
        ["a > 3 and a < 6", "c > 5"],
        ["a > 9", "b > 9", "c > 5"],
    ],
)
def test_causes_share_a_family_only_if_they_act_together(rules):
    finder = discover(lambda X: expit(sum(X.eval(rule) * 1.0 for rule in rules) - 1), plain(1000))
    assert recovers(finder, plain(1000), rules), finder.rules_


def test_a_rare_flag_that_decides_its_rows_is_found():
    X = plain(3000).assign(flag=np.arange(3000) % 150 == 0)
    finder = discover(lambda X: expit(6.0 * X.flag + (X.a > 7) - 3), X)
    assert levels(finder) == {"flag yes", "flag no", "a up to 7", "a over 7"}


def test_dates_infinities_and_codes_are_written_as_the_table_has_them():
    X = applicants(300)[["opened"]].assign(ratio=plain(300).a.where(lambda a: a < 8, np.inf))
    X["code"] = pd.Categorical(np.arange(300) % 5)
    rules = ["opened >= '2023-01-01'", "ratio > 8", "code in [1, 3]"]
    finder = discover(lambda X: expit(sum(Expression(each).holds(X) * 1.0 for each in rules) - 1), X)
    assert recovers(finder, X, rules) and {"opened from 2023-01-01", "code 1 or 3"} < levels(finder)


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
    assert all(any(e in level for level in levels(finder)) for e in ("a over 7", "b up to 3"))
    assert not wb.report(finder, X).audit.failed


@pytest.mark.parametrize("convert", [pl.from_pandas, pd.DataFrame.to_numpy])
def test_the_model_gets_the_table_in_its_own_type(convert):
    X = convert(plain())

    def model(rows):
        assert type(rows) is type(X)
        return expit(2.0 * (np.asarray(rows)[:, 1] > 7) - 1)

    finder = discover(model, X)
    first, last = finder.concept_values_["c0"]
    np.testing.assert_array_equal(finder.transform(X)["c0"] == last, plain().b > 7)
    assert (np.asarray(finder.what_if(X, {"c0": first}).inputs)[:, 1] <= 7).all()


@pytest.mark.parametrize("budget", [200, 2000])
def test_a_budget_is_kept(budget):
    finder = discover(lambda X: expit(4.0 * (X.a > 5) - 2), plain(), max_queries=budget)
    assert finder.record_.queries <= budget and finder.descriptions_ == ["a"]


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
    assert done.code == 0 and "total over 12" in done.out and (tmp_path / "run.html").exists(), done.err
    found, constraints = read_toml(rules)
    assert found == wb.load(tmp_path / "run.whybox").rules_ and len(constraints.derived) == 1
    assert constraints.fixed == ["c"] and "The model reads total" in rules.read_text()
    assert whybox("explain", tmp_path / "run.whybox", *flags[:3]).out.count(", not ") > 100
    assert whybox("discover", *flags, "-o", rules).code == 0 and read_toml(rules)[0] == found
    rules.write_text(renamed := rules.read_text().replace("concepts.c0", 'concepts."large sum"'))
    assert whybox("distill", *flags, "--concepts", rules, "-o", tmp_path / "named.whybox").code == 0
    assert wb.load(tmp_path / "named.whybox").concept_names_ == ["large sum", "c1"]
    assert whybox("discover", *flags, "-o", rules).code == 2 and rules.read_text() == renamed
