"""The test of the design: sounds, as a kind of input that the package knows nothing of."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr

import whybox as wb
from whybox.core.candidates import Candidates, Discovered
from whybox.core.domain import Domain, Inputs
from whybox.core.kinds import InputKind
from whybox.core.views import lines
from whybox.domains.registry import KINDS
from whybox.tags import stored

SAMPLES = 32


@dataclass(frozen=True)
class Recording:
    """What the user holds, and the model takes."""

    waves: np.ndarray

    def __len__(self):
        return len(self.waves)

    def __getitem__(self, rows):
        return Recording(self.waves[rows])


@dataclass(frozen=True)
class Sounds(Inputs):
    spectra: np.ndarray  # the pieces are frequencies

    @property
    def index(self):
        return pd.RangeIndex(len(self.spectra))

    def take(self, rows):
        return Sounds(self.spectra[rows])

    def for_user(self):
        return Recording(np.fft.irfft(self.spectra))

    def differences(self, edited):
        return self.spectra != edited.spectra


@stored("test-audio")
@dataclass(frozen=True)
class Audio(Domain):
    noun = "sound"

    @staticmethod
    def claims(X):
        return isinstance(X, Recording)

    def open(self, X):
        return Sounds(np.fft.rfft(X.waves))


@stored("test-tones")
@dataclass(frozen=True)
class Tones(Discovered):
    pitches: list
    descriptions: list

    def keep(self, order):
        return Tones([self.pitches[k] for k in order], [self.descriptions[k] for k in order])

    def read(self, inputs):
        return (np.abs(inputs.spectra[:, self.pitches]) > 0.5).astype(np.int8)

    def edit(self, inputs, current, wanted):
        spectra = inputs.spectra.copy()
        spectra[:, self.pitches] = np.where(current != wanted, wanted, spectra[:, self.pitches])
        return replace(inputs, spectra=spectra)


def propose_tones(study):
    heard = np.flatnonzero((np.abs(study.inputs.spectra) > 0.5).any(axis=0)).tolist()
    return Candidates(Tones(heard, [f"pitch {each}" for each in heard]))


@pytest.fixture(autouse=True)
def registered():
    KINDS.append(InputKind(Audio, {"default": propose_tones}))
    yield
    KINDS.pop()


def record(count=2000, seed=0):
    """Pitches 1 to 5 sound at random. 6 is a decoy that nearly copies 3, and 7 is rare."""
    rng = np.random.default_rng(seed)
    on = rng.random((count, SAMPLES // 2 + 1)) < [0, 0.5, 0.5, 0.3, 0.5, 0.5, 0, 0.006, *[0] * 9]
    on[:, 6] = on[:, 3] ^ (rng.random(count) < 0.05)
    return Recording(np.fft.irfft(on + rng.uniform(0, 0.1, on.shape))), on


def hearing(rule):
    return lambda sounds: rule(np.abs(np.fft.rfft(sounds.waves)).T > 0.5) * 1.0


def discover(rule, **settings):
    return wb.ConceptDiscovery(hearing(rule), random_state=0, **settings).fit(record()[0])


def entropy(p):
    return entr(p) + entr(1 - p)


def test_it_is_discovered_explained_audited_saved_and_loaded(tmp_path):
    def rule(on):
        return (on[1] & on[2]) | on[3]

    finder, (X, on) = discover(rule), record(300, seed=1)
    assert finder.descriptions_[0] == "pitch 3" and set(finder.descriptions_[1:]) == {"pitch 1", "pitch 2"}
    np.testing.assert_array_equal(finder.transform(X)["c0"], on[:, 3])
    np.testing.assert_array_equal(finder.locate(X)["c0"], on & (np.arange(on.shape[1]) == 3))
    answer = finder.what_if(X, {"c0": 0})
    np.testing.assert_array_equal(answer.after[:, 1], on[:, 1] & on[:, 2])
    np.testing.assert_array_equal(hearing(rule)(answer.inputs), answer.after[:, 1])
    row = int(np.flatnonzero(on[:, 3] & ~on[:, 1])[0])
    assert str(finder.explain(X)[row]) == "1, because it has c0 [pitch 3] (otherwise 0)."
    assert finder.effects(X)["effect"].iloc[1] == pytest.approx(np.mean(~(on[:, 1] & on[:, 2])))
    audit = wb.audit(finder, X)
    assert not audit.failed and audit.figures["confirmed"] == 1 and "image" not in str(audit)
    wb.save(finder, tmp_path / "run.whybox")
    again = wb.load(tmp_path / "run.whybox", hearing(rule))
    assert again.explain(X).to_json() == finder.explain(X).to_json() and again.flows_.equals(finder.flows_)
    assert wb.audit(wb.load(tmp_path / "run.whybox", hearing(rule)), X).figures == audit.figures
    with pytest.raises(wb.WhyboxError, match="calling the model"):
        wb.load(tmp_path / "run.whybox").explain(X)


def test_its_audit_fails_when_the_concepts_miss_a_reason():
    finder = discover(lambda on: on[1] ^ on[2] ^ on[4], n_concepts=2)
    assert "concepts-miss-something" in {each.code for each in wb.audit(finder, record(300, 1)[0]).findings}


def test_flows_are_those_worked_out_on_paper():
    finder = discover(lambda on: (on[1] & on[2]) | on[3], n_concepts=7)
    flows = dict(zip(finder.descriptions_, finder.flows_, strict=True))
    assert flows["pitch 3"] == pytest.approx(entropy(0.475) - 0.7 * entropy(0.25), abs=0.02)
    assert flows["pitch 1"] == pytest.approx(entropy(0.475) - (entropy(0.3) + entropy(0.65)) / 2, abs=0.01)
    assert flows["pitch 6"] == pytest.approx(0, abs=1e-12) and finder.flows_.is_monotonic_decreasing


def test_concepts_that_matter_only_together_are_kept():
    finder = discover(lambda on: on[4] ^ on[5])
    assert set(finder.descriptions_) == {"pitch 4", "pitch 5"} and finder.flows_.max() < 0.002


@pytest.mark.parametrize("sign", [1, -1])
def test_a_cause_that_goes_with_or_against_another_is_kept(sign):
    finder = discover(lambda on: 0.4 + 0.3 * on[3] + sign * 0.2 * on[6])
    assert set(finder.descriptions_) == {"pitch 3", "pitch 6"}


def test_a_rare_concept_that_decides_its_inputs_is_kept():
    assert discover(lambda on: on[1] ^ on[7]).descriptions_ == ["pitch 1", "pitch 7"]


def test_it_is_reported():
    made = wb.report(discover(lambda on: (on[1] & on[2]) | on[3]), record(200, seed=1)[0])
    assert (
        "c0 [pitch 3]: on average over 200 sounds, it raises" in made.finding[0]
        and "<h3>Sound " in made.to_html()
    )


def test_it_can_draw_itself(monkeypatch):
    finder, (X, _) = discover(lambda on: on[3]), record(20, seed=1)

    def render(self, places, real=None):
        return lines(np.abs(self.spectra), places.values(), real and np.abs(real.spectra))

    monkeypatch.setattr(Sounds, "render", render)
    made = wb.report(finder, X)
    example = made.summary["concepts"][0]["gallery"][0]
    assert example["marked"] == [3] and example["line"][3] > 0.5 and "<polyline" in made.to_html()


def test_a_constant_model_has_no_concept():
    with pytest.warns(wb.WhyboxWarning, match="No concept"):
        finder = discover(lambda on: on[0])
    assert [each.code for each in wb.audit(finder, record(100)[0]).findings] == ["constant-model"]


@pytest.mark.parametrize("budget", [150, 600, 3000])
def test_selection_keeps_to_a_budget(budget):
    finder = discover(lambda on: on[3], max_queries=budget)
    assert finder.record_.queries <= budget and finder.descriptions_[0] == "pitch 3"


def test_concepts_that_restate_the_class_are_told_from_those_that_do_not():
    X, _ = record(500, 1)
    same, more = (wb.audit(discover(rule), X) for rule in (lambda on: on[3], lambda on: on[4] ^ on[5]))
    assert same.figures["beyond_the_class"] == pytest.approx(0, abs=1e-9)
    assert more.figures["beyond_the_class"] == pytest.approx(0.5, abs=0.01)  # one bit of two
    assert "restates-class" in {each.code for each in same.findings} - {each.code for each in more.findings}
