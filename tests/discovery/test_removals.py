"""Removable concepts, on bags of tokens, where every answer can be worked out on paper."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr

import whybox as wb
from whybox.core.candidates import Candidates, Removable
from whybox.core.domain import Domain, Inputs
from whybox.core.kinds import InputKind
from whybox.discovery.trials import associated_classes
from whybox.domains.registry import KINDS
from whybox.tags import stored

TOKENS, FILLER = 6, 14


@dataclass(frozen=True)
class Bag:
    """Columns for the tokens, then the count of filler words, then the count of cuts made."""

    counts: np.ndarray

    def __len__(self):
        return len(self.counts)

    def __getitem__(self, rows):
        return Bag(self.counts[rows])


@dataclass(frozen=True)
class Bags(Inputs):
    counts: np.ndarray

    @property
    def index(self):
        return pd.RangeIndex(len(self.counts))

    def take(self, rows):
        return Bags(self.counts[rows])

    def for_user(self):
        return Bag(self.counts)


@stored("test-bags")
@dataclass(frozen=True)
class Bagged(Domain):
    noun = "bag"

    @staticmethod
    def claims(X):
        return isinstance(X, Bag)

    def open(self, X):
        return Bags(X.counts)


@stored("test-tokens")
@dataclass(frozen=True)
class Tokens(Removable):
    columns: list
    descriptions: list

    @property
    def stamps(self):
        return ["a stamp" * (each in (0, 4)) for each in self.columns]

    def keep(self, order):
        return Tokens([self.columns[k] for k in order], [self.descriptions[k] for k in order])

    def read(self, inputs):
        return inputs.counts[:, self.columns].astype(np.int8)

    def edit(self, inputs, current, wanted):
        counts = inputs.counts.copy()
        counts[:, self.columns] = wanted
        counts[:, -1] += (current != wanted).sum(axis=1)
        return Bags(counts)

    def control_edit(self, inputs, current, wanted):
        counts, cuts = inputs.counts.copy(), (current != wanted).sum(axis=1)
        counts[:, -2:] += np.column_stack([-cuts, cuts])
        return Bags(counts)

    def alone(self, inputs, current, kept):
        counts = np.zeros_like(inputs.counts)
        counts[:, self.columns] = current * kept
        return Bags(counts)

    def area(self, inputs, current, marked):
        return (current * marked).sum(axis=1) / inputs.counts[:, :-1].sum(axis=1)


@pytest.fixture(autouse=True)
def registered():
    found = Candidates(Tokens(list(range(TOKENS)), [f"token {each}" for each in range(TOKENS)]))
    KINDS.append(InputKind(Bagged, {"default": lambda study: found}))
    yield
    KINDS.pop()


def bags(count=1000, seed=0):
    """Token 4 nearly copies token 0, and token 5 is on half of the bags with token 0."""
    rng = np.random.default_rng(seed)
    on = rng.random((count, TOKENS)) < [0.3, 0.5, 0.5, 0.5, 0.05, 0.5]
    on[:, 4], on[:, 5] = on[:, 4] ^ on[:, 0], on[:, 5] & on[:, 0]
    return Bag(np.column_stack([on, np.full(count, FILLER), np.zeros(count)]).astype(int))


def reading(rule):
    return lambda bag: rule(bag.counts.T) * 1.0


def discover(rule, **settings):
    return wb.ConceptDiscovery(reading(rule), verbose=False, random_state=0, **settings).fit(bags())


def named(finder, marks):
    return [{about for about, on in zip(finder.descriptions_, row, strict=True) if on} for row in marks]


def test_the_flow_is_that_on_paper_and_decoys_are_listed_apart():
    finder = discover(lambda on: on[0] > 0)
    assert finder.descriptions_ == ["token 0"] and finder.removals_.loc["c0", "goes_with"] == 1
    assert finder.flows_["c0"] == pytest.approx(entr(0.3) + entr(0.7), abs=0.02)
    assert {(each.description, each.goes_with) for each in finder.ignored_} == {
        ("token 4", 1),
        ("token 5", 1),
    }


def test_a_decoy_is_listed_apart_though_any_edit_tips_the_close_calls():
    def rule(on):
        close_call = 0.5 + 0.01 * (2 * on[0] - 1) * np.where(on[-1] > 0, -1, 1)
        return np.where(on[1] & on[2], close_call, on[0])

    finder = discover(rule)
    assert {each.description for each in finder.ignored_} == {"token 4", "token 5"}
    for each in finder.ignored_:
        assert (each.changed, each.control) == pytest.approx((0.25, 0.25), abs=0.1)
        assert f"an edit in the wrong place {each.control:.0%}" in str(each)


def test_a_shortcut_that_other_evidence_hides_is_found_by_adding_it():
    assert set(discover(lambda on: (on[0] | on[5]) > 0).descriptions_) == {"token 0", "token 5"}


def test_a_cause_is_no_shortcut_unless_it_is_a_stamp():
    table = discover(lambda on: (on[0] | on[1]) > 0).removals_.set_index("description")
    assert (table["worth_a_look"] != "").to_dict() == {"token 0": True, "token 1": False}


@pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
def test_false_discoveries_keep_to_their_rate():
    """Any edit moves these models at random, and so does its control. Only the second reads token 0."""

    def kept(seed, weight):
        def model(bag):
            noise = [np.random.default_rng([seed, *each]).random() for each in bag.counts]
            return 0.1 + weight * bag.counts[:, 0] + 0.3 * np.array(noise)

        rng = np.random.default_rng(seed)
        on, fillers = rng.random((150, TOKENS)) < 0.4, 10 * rng.permutation(150) + FILLER
        X = Bag(np.column_stack([on, fillers, 0 * fillers]))
        return wb.ConceptDiscovery(model, verbose=False, random_state=0).fit(X).descriptions_

    assert sum(bool(kept(seed, 0)) for seed in range(20)) <= 2
    found = [kept(seed, 0.3) for seed in range(10)]
    assert all(each[0] == "token 0" for each in found) and sum(map(len, found)) <= 12


def test_a_concept_goes_with_no_class_that_few_of_its_inputs_have():
    rng = np.random.default_rng(0)
    groups = np.append(rng.integers(50, size=990), np.full(10, 99))
    codes = np.column_stack([groups == 7, (groups == 99) | (rng.random(1000) < 0.1), rng.random(1000) < 0.01])
    assert associated_classes(codes, groups).tolist() == [7, -1, -1]


def test_necessary_and_sufficient_sets_are_the_smallest():
    finder, X = discover(lambda on: (on[0] | (on[1] & on[2])) > 0), bags(200, 1)
    found, on = finder.decisive(X), X.counts.T > 0
    both, positive = on[1] & on[2], on[0] | (on[1] & on[2])
    np.testing.assert_array_equal(found.counts, positive)
    np.testing.assert_array_equal(found.removed.sum(axis=1)[positive], (1 * on[0] + both)[positive])
    np.testing.assert_array_equal(found.keeps, positive)
    kept = [{"token 0"} if first else {"token 1", "token 2"} for first in on[0][positive]]
    assert named(finder, found.kept[positive]) == kept and not found.control_changed.any()
    np.testing.assert_allclose(found.area, found.removed.sum(axis=1) / X.counts[:, :-1].sum(axis=1))
    row = int(np.flatnonzero(on[0] & ~both)[0])
    assert str(finder.explain(X)[row]) == "1 (1.00), because of c0 [token 0]: without it, 0 (1.00)."
    assert found.to_frame().loc[row, ["necessary", "sufficient", "blank_class"]].tolist() == [
        ("c0",),
        ("c0",),
        0,
    ]
    assert not finder.decisive(X, most=1).changed[on[0] & both].any()


def test_a_removal_that_does_not_beat_its_control_is_no_reason():
    finder, X = discover(lambda on: (on[0] > 0) & ((on[-1] == 0) | (on[-2] > 5))), bags(100, 1)
    X.counts[:50, -2] = 5  # here any cut turns the answer
    found, has = finder.decisive(X), X.counts[:, 0] > 0
    np.testing.assert_array_equal(found.changed, has)
    np.testing.assert_array_equal(found.discounted == "control", has & (np.arange(100) < 50))
    first = finder.explain(X)[int(has.argmax())]
    assert not first.reasons and "so does the same edit in the wrong place" in str(first)
    assert "discounted-removals" in {each.code for each in wb.audit(finder, X[:55]).findings}


def test_a_removal_that_leaves_a_blank_is_no_reason():
    finder, X = discover(lambda on: on[0] > 0), Bag(np.array([[1, 0, 0, 0, 0, 0, n, 0] for n in (0, 9)]))
    assert finder.decisive(X).discounted.tolist() == ["blank", ""]


def test_a_sound_fit_passes_its_audit_and_a_stamp_is_pointed_out(tmp_path):
    finder = discover(lambda on: on[0] > 0)
    wb.save(finder, tmp_path / "run.whybox")
    again = wb.load(tmp_path / "run.whybox", finder.model).rename({"c0": "first"})
    audit = wb.audit(again, bags(200, 1))
    assert not audit.failed and audit.figures["blank[0]"] == audit.figures["with_reason"] == 1
    assert [each.concept for each in audit.findings if each.code == "shortcut"] == ["first"]
    np.testing.assert_array_equal(again.removals_["flow"], finder.flows_)


@pytest.mark.parametrize(
    ("rule", "code"),
    [(lambda on: on[0] < 0, "constant-model"), (lambda on: on[-1] > 0, "reacts-to-any-edit")],
)
def test_no_concept_is_claimed_and_the_audit_says_why(rule, code):
    with pytest.warns(wb.WhyboxWarning, match="No concept"):
        finder = discover(rule)
    assert wb.audit(finder, bags(100)).findings[0].code == code


def test_concepts_are_ranked_by_the_mistakes_that_they_cause():
    finder, X = discover(lambda on: (on[1] | on[0]) > 0), bags(300, 1)
    on = X.counts.T > 0
    first, second = finder.mistakes(X, on[1] * 1).to_dict("records")
    assert (first["description"], first["mended"], first["control"]) == ("token 0", np.sum(on[0] & ~on[1]), 0)
    assert (second["mended"], second["broken"]) == (0, np.sum(on[1] & ~on[0]))
    with pytest.raises(wb.WhyboxError, match="Unknown class"):
        finder.mistakes(X, ["yes"] * 300)


@pytest.mark.parametrize("budget", [300, 1500])
def test_selection_keeps_to_a_budget(budget):
    finder = discover(lambda on: on[0] > 0, max_queries=budget)
    assert finder.record_.queries <= budget and finder.descriptions_ == ["token 0"]
