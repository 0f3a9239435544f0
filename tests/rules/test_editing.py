import numpy as np
import pandas as pd
import pytest
from rules.lending import applicants

import whybox as wb
from whybox.domains.table import Tables
from whybox.domains.table.declaring import Table
from whybox.domains.table.rules.induction import short_rule
from whybox.domains.table.rules.language import Expression
from whybox.errors import WhyboxError

RULES = {
    "large share": "share > 0.9",
    "large amount": "amount > 600",
    "young": "age < 30",
    "old": "age > 60",
    "settled": "years > 2.5 and job == 'fixed'",
    "unknown years": "years.isna()",
    "educated": "`school years` >= 12",
    "owner": "owns",
    "recent": "opened > '2023-01-01 00:00+01:00'",
    "dear": "price / income > 20 or income < 30",
}
CHANGE = {"large share": ["amount"]}
X, ROWS = applicants(), applicants(120, seed=1).set_axis([7] * 120)


def score(X):
    return (np.log(X.income) * (X.job == "fixed") + 0.05 * X.age).to_numpy()


class Editor:
    """A table's concepts, on frames."""

    def __init__(self, concepts, constraints=None):
        table = Table.of(X, wb.BlackBox(score, output_kind="quantity"), declared=constraints)
        self.concepts, self.open = table.concepts(concepts, concepts), Tables.of(X).open

    def read(self, rows):
        return self.concepts.read(self.open(rows))

    def edit(self, rows, wanted):
        return self.concepts.edit(self.open(rows), self.read(rows), wanted).for_user()

    def locate(self, concept):
        return self.concepts.locate(self.open(X), None, concept)


@pytest.fixture(scope="module")
def editor():
    rules = {name: wb.Concept(rule, CHANGE.get(name)) for name, rule in RULES.items()}
    return Editor(rules | {"standing": wb.Concept(change=["income", "job"])})


def flipped(editor, concept, rows=ROWS):
    wanted = editor.read(rows)
    wanted[:, concept] ^= 1
    return editor.edit(rows, wanted), wanted


@pytest.mark.parametrize("concept", range(len(RULES)), ids=list(RULES))
def test_an_edit_meets_its_rule_moves_only_its_columns_and_is_possible(editor, concept):
    edited, wanted = flipped(editor, concept)
    assert (edited.eval(RULES[list(RULES)[concept]]) == wanted[:, concept]).all()
    pd.testing.assert_frame_equal(*(each.drop(columns=editor.locate(concept)) for each in (edited, ROWS)))
    assert edited.dtypes.equals(ROWS.dtypes)
    assert (edited.amount <= edited.price).all()
    assert np.allclose(edited.share, edited.amount / edited.price, atol=5.1e-4)
    assert (edited.rents * 1 + edited.owns + edited.lodges == 1).all()
    assert edited.groupby("school")["school years"].nunique().max() == 1


def test_another_concept_is_held_exactly_where_some_amount_holds_it(editor):
    edited, wanted = flipped(editor, 0)
    amounts, price = np.arange(X.amount.min(), X.amount.max() + 1), ROWS.price.to_numpy()[:, None]
    works = ((amounts / price).round(3) > 0.9) == wanted[:, [0]]
    works &= ((amounts > 600) == wanted[:, [1]]) & (amounts <= price)
    assert 0 < works.any(axis=1).mean() < 1
    assert ((editor.read(edited) == wanted).all(axis=1) == works.any(axis=1)).all()


def test_a_detected_ordering_gives_way_only_where_it_would_block_and_a_stated_one_never(editor):
    edited, wanted = flipped(editor, 1)
    blocked = (wanted[:, 1] == 1) & (ROWS.price <= 600)
    assert blocked.any() and (edited.price == np.where(blocked, edited.amount, ROWS.price)).all()
    stated = wb.Constraints(require=["amount <= price"])
    edited, _ = flipped(Editor({"large": wb.Concept("amount > 600")}, stated), 0)
    assert edited[blocked].equals(ROWS[blocked])


def test_new_values_are_typical_of_similar_rows(editor):
    edited, wanted = flipped(editor, 2)
    assert abs(edited.age[wanted[:, 2] == 1].mean() - X.age[X.age < 30].mean()) < 2
    edited, wanted = flipped(editor, 1)
    larger = edited[(wanted[:, 1] == 1) & (ROWS.price > 600)]
    assert larger.amount.corr(larger.price, method="spearman") > 0.6


def test_an_edit_does_not_depend_on_the_other_rows(editor):
    wanted = np.random.default_rng(0).integers(2, size=editor.read(ROWS).shape)
    together = editor.edit(ROWS, wanted)
    for rows in (slice(0, 1), slice(5, 6), slice(None, None, -3)):
        pd.testing.assert_frame_equal(editor.edit(ROWS[rows], wanted[rows]), together[rows], check_exact=True)


def test_a_group_is_read_from_the_models_response_and_moved_together(editor):
    push = np.log(ROWS.income) * (ROWS.job == "fixed")
    assert (editor.read(ROWS)[:, -1] == (push > push.mean())).mean() > 0.97
    edited, wanted = flipped(editor, len(RULES))
    assert (np.sign(score(edited) - score(ROWS)) == 2 * wanted[:, -1] - 1).all()
    assert edited.merge(X[["income", "job"]].drop_duplicates()).shape == edited.shape


def test_a_change_that_cannot_alter_the_rule_is_refused():
    with pytest.raises(WhyboxError, match=r"'young'.*no change of \['income'\]"):
        Editor({"young": wb.Concept("age < 30", ["income"])})


@pytest.mark.parametrize(
    "rule",
    [
        "income < 45",
        "job == 'own'",
        "age >= 30 and job != 'temporary' and income > 50",
        "income <= 40 or age >= 65",
        "price / income > 15",
        "not (years > 2 and age < 60)",
    ],
)
def test_the_rule_behind_a_label_is_found(rule):
    labels = np.where(np.arange(len(X)) % 8, X.eval(rule), -1)
    found, fresh = short_rule(X, labels), applicants(2000, seed=2)
    assert set(Expression(found).columns) == set(Expression(rule).columns)
    assert (fresh.eval(found) == fresh.eval(rule)).mean() > 0.99


@pytest.mark.parametrize("labelled", [6, 15, 40, 800])
def test_no_rule_is_found_for_a_noisy_label(labelled):
    for seed in range(5):
        noisy = (X.age + np.random.default_rng(seed).normal(0, 5, len(X)) > 50).to_numpy()
        assert short_rule(X, np.where(np.arange(len(X)) < labelled, noisy, -1)) is None
