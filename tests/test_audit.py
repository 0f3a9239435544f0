"""One audit: each verdict is on its figure, and the checks follow from what the concepts can do."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from criteria import CHECKS
from discovery.test_removals import bags, discover, registered  # noqa: F401

import whybox as wb
from whybox.core.candidates import Candidates, Removable
from whybox.core.domain import Domain, Inputs
from whybox.core.kinds import InputKind
from whybox.domains.registry import KINDS
from whybox.engine.audit_record import mean
from whybox.results import Check
from whybox.tags import stored


@pytest.mark.parametrize("check", CHECKS, ids=lambda each: f"{each.name}-{each.code}")
def test_a_verdict_turns_at_the_limits_that_the_check_states(check):
    worse = -1e-4 if check.good == "higher" else 1e-4
    at, beyond = (replace(check, figure=check.limit + each) for each in (0, worse))
    assert at.verdict == "pass" != beyond.verdict and beyond.answer != at.answer
    assert f": {at.answer} " in at.standard
    if check.failure_limit is not None:
        assert replace(check, figure=check.failure_limit + worse).verdict == "failure"


def test_inputs_without_a_reason_are_counted_even_if_they_need_none():
    finder, X = discover(lambda on: on[0] > 0), bags(200, 1)
    figures = wb.audit(finder, X).figures
    assert figures["with_reason"] == 1 and figures["without_reason"] == np.mean(X.counts[:, 0] == 0)


@pytest.mark.parametrize("faulty", [False, True])
def test_concepts_that_need_their_surroundings_or_fill_their_input_are_told_of(faulty):
    finder, X = discover(lambda on: (on[0] > 0) & ((on[-2] > 0) | (not faulty))), bags(200, 1)
    assert ("insufficient" in {each.code for each in wb.audit(finder, X).findings}) == faulty
    if not faulty:
        X.counts[:, 0], X.counts[:, 1:] = 1, 0
    assert ("large-edits" in {each.code for each in wb.audit(finder, X).findings}) != faulty


def test_what_goes_with_a_class_but_does_nothing_is_noted():
    for rule, noted in ((lambda on: on[0] > 0, True), (lambda on: on[1] > 0, False)):
        assert ("ignored-trait" in {e.code for e in wb.audit(discover(rule), bags(100, 1)).findings}) == noted


def test_a_report_has_the_same_audit_with_and_without_another_model():
    X, _ = wb.samples.planted_lending(300)
    scm = wb.ConceptSCM(lambda rows: 0.2 + 0.6 * (rows["arrears"] == "yes"), n_bootstraps=3, random_state=0)
    scm.fit(X[:150], {"late": "arrears == 'yes'", "older": "age > 40"})
    compared = wb.report(scm, X[150:], other=lambda rows: 0.2 + 0.6 * (rows["age"] > 40))
    assert compared.audit.checks == wb.audit(scm, X[150:]).checks


def test_a_model_that_has_turned_random_fails_whatever_the_fit_saw():
    rng, noise = np.random.default_rng(0), [0]
    finder = discover(lambda on: (on[0] > 0) ^ (rng.random(on.shape[1]) < noise[0]))
    assert wb.audit(finder, bags(100, 1)).figures["repeatable"] == 1
    noise[0], finder.blackbox_.has_changed = 0.3, lambda: False  # which would stop the audit before it judges
    assert "random-model" in {each.code for each in wb.audit(finder, bags(100, 1)).findings}


STEPS, WINDOW = 24, 4
BELOW_ZERO = Check(
    "below_zero", "impossible-series", "lower", 0, 0.1,
    "How many edited {noun}s fall below zero?", "{figure} of the edits fall below zero.", "Mend the editor.",
)  # fmt: skip


@dataclass(frozen=True)
class Series(Inputs):
    values: np.ndarray

    @property
    def index(self):
        return pd.RangeIndex(len(self.values))

    def take(self, rows):
        return Series(self.values[rows])

    def for_user(self):
        return self.values


def below_zero(record):
    edited = record.fit.concepts.edit(*record.asked())
    yield record.judge(BELOW_ZERO, mean((edited.values < 0).any(axis=1)))


@stored("test-audited-series")
@dataclass(frozen=True)
class TimeSeries(Domain):
    noun, checks = "recording", (below_zero,)

    @staticmethod
    def claims(X):
        return isinstance(X, np.ndarray) and X.shape[1:] == (STEPS,)

    def open(self, X):
        return Series(X)


@stored("test-bursts")
@dataclass(frozen=True)
class Bursts(Removable):
    """A burst is one of the first windows, raised. Its removal leaves a gap, and its control a later one."""

    windows: list
    descriptions: list
    gap: float = 0.0

    def keep(self, order):
        return replace(self, **{n: [vars(self)[n][k] for k in order] for n in ("windows", "descriptions")})

    def read(self, inputs):
        return (inputs.values[:, [WINDOW * each for each in self.windows]] > 2).astype(np.int8)

    def edit(self, inputs, current, wanted, shift=0):
        values = inputs.values.reshape(len(inputs), -1, WINDOW).copy()
        row, k = np.nonzero(current != wanted)
        values[row, np.take(self.windows, k) + shift] = np.where(wanted[row, k], 3, self.gap)[:, None]
        return Series(values.reshape(-1, STEPS))

    def control_edit(self, inputs, current, wanted):
        return self.edit(inputs, current, wanted, shift=3)

    def alone(self, inputs, current, kept):
        return self.edit(Series(np.ones_like(inputs.values)), 0 * current, current * kept)

    def area(self, inputs, current, marked):
        return (current * marked).sum(axis=1) * WINDOW / STEPS


@pytest.mark.parametrize(
    ("gap", "minds_gaps", "failures"),
    [(0, False, set()), (-1, False, {"impossible-series"}), (0, True, {"unspecific", "no-reason"})],
)
def test_time_series_are_held_to_controls_and_to_a_check_of_their_own(gap, minds_gaps, failures):
    rng, has_turned = np.random.default_rng(0), []
    bursts = np.pad(rng.random((800, 3)) < 0.5, [(0, 0), (0, 3)]).repeat(WINDOW, axis=1)
    X = rng.uniform(0.5, 1.5, (800, STEPS)) + 2 * bursts

    def model(series):
        return 0.1 + 0.8 * ((series[:, WINDOW] > 2) & ~(any(has_turned) & (series == 0).any(axis=1)))

    found = Candidates(Bursts([0, 1, 2], ["early", "middle", "late"], gap))
    KINDS.insert(0, InputKind(TimeSeries, {"default": lambda context: found}))
    try:
        finder = wb.ConceptDiscovery(model, verbose=False, random_state=0).fit(X[:600])
        has_turned.append(minds_gaps)  # only now, since a fit would find no concept in such a model
        audit = wb.audit(finder, X[600:])
    finally:
        KINDS.pop(0)
    assert finder.descriptions_ == ["middle"] and audit.figures["control_share"] == minds_gaps
    assert {each.code for each in audit.findings if each.severity == "failure"} == failures
    assert "How many edited recordings fall below zero?" in str(audit)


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
