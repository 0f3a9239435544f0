"""One audit: each verdict is on its figure, and the checks follow from what the concepts can do."""

import numpy as np
import pytest
from criteria import CRITERIA
from discovery.test_removals import Bagged, bags, discover, registered  # noqa: F401

import whybox as wb
from whybox.checks import judged
from whybox.core.checks import Criterion, mean

WORDS = dict.fromkeys(
    ["about", "inputs", "also", "labels", "fault", "why", "changed", "added", "label", "size"], "x"
)


@pytest.mark.parametrize("criterion", CRITERIA, ids=lambda each: f"{each.name}-{each.code}")
def test_a_verdict_turns_at_the_limits_that_the_check_states(criterion):
    worse = -1e-4 if criterion.good == "higher" else 1e-4
    at, beyond = (judged([criterion(criterion.limit + each, **WORDS)], "row") for each in (0, worse))
    assert at.checks[0].verdict == "pass" and not at.findings
    assert beyond.checks[0].verdict == beyond.findings[0].severity != "pass"
    assert beyond.checks[0].answer != at.checks[0].answer
    if criterion.failure is not None:
        assert judged([criterion(criterion.failure + worse, **WORDS)], "row").failed


def test_inputs_without_a_reason_are_told_of_even_if_they_need_none():
    finder, X = discover(lambda on: on[0] > 0), bags(200, 1)
    audit = wb.audit(finder, X)
    assert audit.figures["with_reason"] == 1 and audit.figures["without_reason"] == np.mean(
        X.counts[:, 0] == 0
    )
    assert [each.severity for each in audit.findings if each.code == "no-reason"] == ["note"]
    assert "no-reason" not in {each.code for each in wb.audit(finder, X[X.counts[:, 0] > 0]).findings}


def test_a_model_that_has_turned_random_fails_whatever_the_fit_saw():
    rng, noise = np.random.default_rng(0), [0]
    finder = discover(lambda on: (on[0] > 0) ^ (rng.random(on.shape[1]) < noise[0]))
    assert wb.audit(finder, bags(100, 1)).figures["repeatable"] == 1
    noise[0], finder.blackbox_.has_changed = 0.3, lambda: False  # which would stop the audit before it judges
    assert "random-model" in {each.code for each in wb.audit(finder, bags(100, 1)).findings}


def test_a_domain_brings_its_own_check(monkeypatch):
    empty = Criterion(
        "empty", "empty-bags", "lower", 0.1, None, "How many {noun}s?", "{figure} are.", "Fill them."
    )

    def emptied(record):
        yield empty(mean(record.fit.concepts.edit(*record.asked()).counts[:, 0] == 0))

    monkeypatch.setattr(Bagged, "checks", [emptied])
    audit = wb.audit(discover(lambda on: on[0] > 0), bags(100, 1))
    assert [each.message for each in audit.findings if each.code == "empty-bags"] == ["100% are."]


@pytest.mark.parametrize("counts_words", [False, True])
def test_a_list_of_words_is_held_to_its_control(counts_words):
    def model(texts):
        return (
            np.array([len(each.split()) > 6 if counts_words else "refund" in each for each in texts]) * 0.8
            + 0.1
        )

    rng, filler = (
        np.random.default_rng(0),
        ["parcel", "box", "late", "door", "van", "morning", "street", "label"],
    )
    texts = [
        " ".join(rng.permutation([*rng.permutation(filler)[:6], *["refund"] * (at % 2)])) for at in range(120)
    ]
    scm = wb.ConceptSCM(model, n_bootstraps=3, random_state=0).fit(texts[:60], {"refund": ["refund"]})
    audit = wb.audit(scm, texts[60:])
    assert audit.figures["control_share"] == counts_words
    assert {each.code for each in audit.findings if each.severity == "failure"} == (
        {"unspecific"} if counts_words else set()
    )
