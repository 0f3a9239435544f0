import numpy as np
import pandas as pd
import pytest
from rules.lending import applicants

from whybox.core.declared import Constraints
from whybox.domains.table.cells import Cells
from whybox.domains.table.constraints import fit_constraints
from whybox.errors import WhyboxError, WhyboxWarning


def repair(fitted, rows, before):
    return fitted.follow(Cells.of(before), Cells.of(rows)).written(rows, fitted.columns)


def holds(fitted, rows, before=None):
    return fitted.kept(Cells.of(rows), None if before is None else Cells.of(before), fitted.columns)


@pytest.fixture(scope="module")
def fitted():
    return fit_constraints(applicants())


def test_planted_constraints_are_detected_and_no_others(fitted):
    assert set(fitted.detected) - {"income <= price"} == {
        "share is amount / price, rounded",
        "a row has exactly one of lodges, owns and rents",
        "school and school years determine each other",
        "amount <= price",
    }
    assert fitted.reach(["share"]) == ["amount", "price", "share"]
    assert fitted.reach(["owns"]) == ["lodges", "owns", "rents"]


@pytest.mark.parametrize(
    "formula",
    ["a + b + c", "a - b", "a * b", "a / b / c", "100 * a / b", "a / b ** 2", "log1p(a)", "a + 2 * b - 3"],
)
@pytest.mark.parametrize("first", [False, True])
def test_a_formula_is_found_wherever_it_stands_and_despite_gaps(formula, first):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.gamma(4, 2, (300, 5)).round(2), columns=list("abcde"))
    X = X.mask(rng.random(X.shape) < 0.1)
    X.insert(0 if first else 5, "total", X.eval(formula))
    assert [(each.column, each.text) for each in fit_constraints(X).formulas] == [("total", formula)]


@pytest.mark.parametrize("rows", [5, 12, 40, 200])
def test_nothing_is_found_in_noise_nor_in_a_near_copy(rows):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        parts = [rng.normal(size=(rows, 5)), rng.poisson(1, (rows, 5)), rng.random((rows, 10)) < 0.1]
        X = pd.DataFrame(np.hstack(parts))
        assert fit_constraints(X.assign(copy=X[0] + 0.02 * rng.normal(size=rows))).detected == []


def test_repeated_rows_and_repeated_people_tie_nothing():
    people = applicants(100)[["income", "price", "age", "job"]].assign(id=[f"p{at}" for at in range(100)])
    visits = people.sample(1500, replace=True, random_state=0).assign(wait=np.arange(1500) % 7)
    assert not fit_constraints(visits).ties
    assert not fit_constraints(pd.concat([people[:25]] * 40)).ties


def test_a_band_is_tied_to_its_number():
    X = applicants()[["age", "income"]]
    X["band"] = pd.cut(X.age, [0, 30, 60, 99], labels=["young", "middle", "old"])
    fitted = fit_constraints(X)
    assert fitted.detected == ["age determines band"]
    assert (repair(fitted, X.assign(age=70), X).band == "old").all()


def test_a_group_with_a_level_dropped_may_have_none():
    homes = pd.get_dummies(np.random.default_rng(0).choice(list("abcd"), 400), "home", drop_first=True)
    assert fit_constraints(homes).detected == ["a row has at most one of home_b, home_c and home_d"]


def test_followers_follow_what_moved(fitted):
    X = applicants(50, seed=1)
    moved = X.assign(amount=X.amount // 2 + 1, owns=True, school="college")
    assert not holds(fitted, moved).any()
    repaired = repair(fitted, moved, X)
    share = (moved.amount / moved.price).round(3)
    expected = moved.assign(share=share, rents=False, lodges=False, **{"school years": 16})
    pd.testing.assert_frame_equal(repaired, expected)


def test_a_row_is_not_blamed_for_what_it_broke_before(fitted):
    X = applicants(30)[:3]
    broken = repair(fitted, X.assign(amount=X.price + 2, price=X.price + np.array([2, 1, 1])), X)
    assert holds(fitted, broken, X).tolist() == holds(fitted, broken).tolist() == [True, False, False]
    assert holds(fitted, broken.assign(age=30), broken).all()


def test_a_formula_divides_by_zero_as_the_table_does():
    X = pd.DataFrame({"debt": np.arange(1.0, 41), "income": np.arange(40.0) % 8})
    X["ratio"] = (X.debt / X.income).replace(np.inf, -1)
    fitted = fit_constraints(X, Constraints({"ratio": "debt / income"}))
    assert (repair(fitted, X.assign(income=0.0), X).ratio == -1).all()


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        (Constraints({"share": "price / amount"}), "of the table's 800 rows break"),
        (Constraints({"share": "amount / price", "amount": "share * price"}), "come from each other"),
        (Constraints(fixed=["Age"]), "Did you mean 'age'"),
        (Constraints(one_hot=[["job", "owns"]]), "numbers in 'job'"),
        (Constraints(only_up=["job"]), "have an order"),
        ({"fixed": ["age"]}, "whybox.Constraints"),
    ],
)
def test_constraints_that_do_not_fit_the_table_are_refused(declared, cause):
    with pytest.raises(WhyboxError, match=cause):
        fit_constraints(applicants(), declared)


def test_a_few_rows_that_break_a_constraint_are_counted():
    X = applicants()
    with pytest.warns(WhyboxWarning, match=f"^{(X.age > 75).sum()} of"):
        assert fit_constraints(X, Constraints(require=["age <= 75"], detect=False)).sentences == ["age <= 75"]
