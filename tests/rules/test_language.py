import numpy as np
import pandas as pd
import pytest

from whybox.core.declared import Concept, Constraints
from whybox.core.parsing import quoted
from whybox.domains.table.cells import Cells
from whybox.domains.table.rules.files import read_toml, write_toml
from whybox.domains.table.rules.language import Expression
from whybox.errors import WhyboxError


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": rng.integers(-3, 4, 60).astype(float),
            "b c": rng.normal(size=60).round(1),
            "single": rng.choice([0.1, 0.2, 0.3], 60).astype(np.float32),
            "job": rng.choice(["x", "y & z", "it's"], 60),
            "grade": pd.Categorical(
                rng.choice(["low", "mid", "high"], 60), ["low", "mid", "high"], ordered=True
            ),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(9, size=60), "D"),
        }
    )
    frame = frame.mask(rng.random(frame.shape) < 0.15)
    zoned = frame.day.dt.tz_localize("Asia/Tokyo")
    return frame.assign(n=rng.integers(5, size=60), owns=rng.random(60) < 0.5, zoned=zoned)


def random_number(rng, depth):
    if not depth or rng.random() < 0.4:
        return rng.choice(["a", "`b c`", "n", "-a", "abs(a)"])
    right = rng.choice([random_number(rng, depth - 1), "2", "0.5"])
    return f"({random_number(rng, depth - 1)} {rng.choice(['+', '-', '*', '/'])} {right})"


def random_rule(rng, depth):
    if depth and rng.random() < 0.7:
        first, second = random_rule(rng, depth - 1), random_rule(rng, depth - 1)
        joined = f"{first} {rng.choice(['and', 'or', '&', '|'])} {second}"
        return rng.choice([joined, f"({joined})", f"(not ({first}))", f"(~({first}))"])
    sign = rng.choice(["<", "<=", ">", ">=", "==", "!="])
    return rng.choice(
        [
            f"{random_number(rng, 2)} {sign} {random_number(rng, 1)}",
            f"{random_number(rng, 2)} {sign} 1",
            f"-1 < a {sign} n",
            f"single {sign} 0.2",
            f"grade {sign} 'mid'",
            f"job {sign} 'x'",
            f"day {rng.choice(['<', '>='])} '2024-01-04'",
            f"""job {rng.choice(["in", "not in", "==", "!="])} ['y & z', "it's"]""",
            f"a {rng.choice(['in', 'not in'])} [-1, 2]",
            f"{rng.choice(['a', 'job', 'grade', 'day', '`b c`'])}.{rng.choice(['isna', 'notna'])}()",
            "owns",
            "owns == False",
        ]
    )


def test_rules_mean_what_they_mean_to_pandas(frame):
    rng = np.random.default_rng(0)
    for _ in range(200):
        rule = str(random_rule(rng, 2))
        assert Expression(rule).holds(frame).tolist() == frame.eval(rule).tolist(), rule


@pytest.mark.parametrize("formula", ["a / n", "n ** 2 // 3 % 2", "log1p(n) - sqrt(`b c`)", "floor(`b c`)"])
def test_formulas_mean_what_they_mean_to_pandas(frame, formula):
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(Expression(formula).numbers(frame), frame.eval(formula))


def test_a_date_is_read_in_its_columns_zone(frame):
    assert Expression("zoned >= '2024-01-04'").holds(frame).tolist() == (frame.day >= "2024-01-04").tolist()


def test_nullable_columns_read_as_plain_ones(frame):
    rule = Expression("not (a > 0) and job != 'x' or n in [1]")
    assert (rule.holds(frame.convert_dtypes()) == rule.holds(frame)).all()


@pytest.mark.parametrize("name", ["µg", "a`b", "class", "_0", "log", "a 'b' # c", 7, "not"])
def test_any_column_can_be_named(name):
    rule = Expression(f"x > 0 and {quoted(name)} > 1")
    assert rule.columns == ["x", str(name)]
    assert rule.holds(pd.DataFrame({name: [1, 2], "x": 1})).tolist() == [False, True]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("a = 1", "Write =="),
        ("a > @limit", "not a whole expression"),
        ("a > 1 # or 2", "not a whole expression"),
        ("print('a') == a", "outside the language"),
        ("a.real > 1", "outside the language"),
        ("a in n", "outside the language"),
        ("1 > 0", "names no column"),
        ("a" + " + a" * 100 + " > 0", "nests more than"),
        ("a > 0 or " * 2000, "at most 10,000 characters"),
        ("jobs == 'x'", "Did you mean 'job'"),
        ("job > 3", r"compares job \(text\) with 3"),
        ("job * 9 == job", "arithmetic needs numbers"),
        ("n and owns", "not true or false"),
        ("day > 'soon'", "not a date"),
        ("grade > 'top'", "not among the ordered"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_rule_is_refused_with_its_cause(frame, rule, cause):
    with pytest.raises(WhyboxError, match=cause):
        Expression(rule).holds(frame)


@pytest.mark.parametrize("nullable", [False, True])
def test_cells_are_written_back_in_their_dtypes(frame, nullable):
    frame = frame.convert_dtypes() if nullable else frame
    backwards = Cells.of(frame).take(np.arange(len(frame))[::-1])
    pd.testing.assert_frame_equal(backwards.written(frame, frame.columns), frame[::-1].reset_index(drop=True))


def test_a_toml_file_keeps_concepts_in_order_and_constraints(tmp_path):
    concepts = {"große 'Last'": Concept("a / b > 0.9", ["a"], 'A "large" loan'), "late": "n > 0"}
    constraints = Constraints({"c": "a / b"}, ["a <= b"], [["x", "y"]], ["n"], ["a"], ["b"], detect=False)
    write_toml(tmp_path / "c.toml", concepts, constraints)
    read, kept = read_toml(tmp_path / "c.toml")
    assert list(read.items()) == list((concepts | {"late": Concept("n > 0")}).items())
    assert kept == constraints


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[concepts\n", "TOML"),
        ("[concept]\na = 'n > 0'", "Did you mean 'concepts'"),
        ("[concepts.a]\nrules = 'n > 0'", "concept 'a'.*Did you mean 'rule'"),
        ("[concepts]\na = 3", "concept 'a'.*table"),
        ("[constraints]\none_hot = ['a', 'b']", "groups of two or more"),
        ("[constraints]\nderived = ['a']", "map columns to formulas"),
    ],
)
def test_a_bad_toml_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "c.toml").write_text("\ufeff" + text, encoding="utf-8")
    with pytest.raises(WhyboxError, match=cause):
        read_toml(tmp_path / "c.toml")
