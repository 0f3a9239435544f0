"""The test of the design: time series in a plain array, a kind of input that the package does not know."""

import json
from dataclasses import dataclass
from inspect import getsource

import numpy as np
import pandas as pd
import pytest

import whybox as wb
from whybox.cli import main
from whybox.core.candidates import Candidates, Removable
from whybox.core.domain import Domain, Inputs
from whybox.core.encoding import Embedded
from whybox.core.kinds import InputKind
from whybox.domains.registry import KINDS
from whybox.tags import stored
from whybox.workflows.streaming import stream

WINDOWS, HOURS = 8, 6
BUSY = range(6)  # the last two windows never have a peak, so a control is made there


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


def windows(values):
    return values.reshape(len(values), WINDOWS, HOURS)


@stored("test-window-maxima")
@dataclass(frozen=True)
class Maxima:
    def pooled(self, inputs):
        return windows(inputs.values).max(axis=2)


@stored("test-time-series")
@dataclass(frozen=True)
class TimeSeries(Domain):
    noun = "trace"

    @staticmethod
    def claims(X):
        return isinstance(X, np.ndarray) and X.shape[1:] == (WINDOWS * HOURS,)

    def open(self, X):
        return Series(np.asarray(X, float))

    def encoding(self, inputs, rng):
        return Embedded.of(Maxima(), inputs)


@stored("test-window-peaks")
@dataclass(frozen=True)
class Peaks(Removable):
    places: list
    descriptions: list

    def keep(self, order):
        return Peaks([self.places[k] for k in order], [self.descriptions[k] for k in order])

    def read(self, inputs):
        return (windows(inputs.values)[:, self.places].max(axis=2) > 1).astype(np.int8)

    def edit(self, inputs, current, wanted):
        return redrawn(inputs, self.places, current != wanted, wanted)

    def control_edit(self, inputs, current, wanted):
        return redrawn(inputs, [WINDOWS - 1] * len(self.places), current != wanted, wanted)

    def alone(self, inputs, current, kept):
        mask = np.zeros((len(inputs), WINDOWS, 1))
        mask[:, self.places, 0] = current * kept
        return Series((windows(inputs.values) * mask).reshape(inputs.values.shape))

    def area(self, inputs, current, marked):
        return (current * marked).sum(axis=1) / WINDOWS


def redrawn(inputs, places, moved, wanted):
    """Flatten these windows, and give a peak to those that are to have one."""
    values = inputs.values.copy()
    for k, place in enumerate(places):
        windows(values)[moved[:, k], place] = 2 * wanted[moved[:, k], k, None] * (np.arange(HOURS) == 2)
    return Series(values)


PEAKS = Peaks([*BUSY], [f"a peak after hour {each * HOURS}" for each in BUSY])


@pytest.fixture(autouse=True)
def registered():
    KINDS.append(InputKind(TimeSeries, {"default": lambda _: Candidates(PEAKS)}, candidates=lambda *_: PEAKS))
    yield
    KINDS.pop()


def traces(count, seed):
    rng = np.random.default_rng(seed)
    values, peaks = rng.normal(0, 0.1, (count, WINDOWS * HOURS)), rng.random((count, len(BUSY))) < 0.35
    row, window = np.nonzero(peaks)
    windows(values)[row, window, rng.integers(HOURS, size=len(row))] = 2
    return values, peaks


def alarm(values):
    peaks = windows(values).max(axis=2) > 1
    return 0.1 + 0.6 * peaks[:, 1] + 0.2 * peaks[:, 4]


def discover(model):
    return wb.ConceptDiscovery(model, verbose=False, random_state=0).fit(traces(600, 0)[0])


def test_they_are_discovered_audited_and_drawn():
    finder, (X, peaks) = discover(alarm), traces(200, 1)
    assert finder.descriptions_ == ["a peak after hour 6", "a peak after hour 24"]
    np.testing.assert_array_equal(finder.transform(X), peaks[:, [1, 4]])
    np.testing.assert_array_equal(finder.locate(X)["c0"][:, HOURS], peaks[:, 1])
    edits = finder.explain(X).edits
    np.testing.assert_allclose(edits.scores[:, 1], alarm(edits.inputs))
    assert set(edits.to_frame()["kind"]) == {"edit", "control"}
    audit, page = wb.audit(finder, X), wb.report(finder, X).to_html()
    assert not audit.failed and audit.figures["control_share"] == 0
    assert "a peak after hour 6" in page and "<polyline" in page


def test_a_model_that_reacts_to_any_edit_is_told_by_the_controls():
    def wary(values):
        return np.where((windows(values) == 0).any(axis=(1, 2)), 0.9, 0.1 + 0.1 * values[:, 0])

    with pytest.warns(wb.WhyboxWarning, match="No concept"):
        assert discover(wary).concept_names_ == []


def test_labels_get_the_edits_of_the_peaks_that_they_match():
    (X, peaks), (later, theirs) = traces(400, 0), traces(100, 1)
    labels = pd.DataFrame({"morning rush": peaks[:, 1], "night": peaks[:, 0]}).astype(float)
    scm = wb.ConceptSCM(alarm, n_bootstraps=3, random_state=0).fit(X, labels[:200])
    answer = scm.what_if(later, {"morning rush": 0})
    assert answer.measured_on == "black box"
    np.testing.assert_allclose(answer.after[:, 1], 0.1 + 0.2 * theirs[:, 4])
    np.testing.assert_allclose(answer.after[:, 1], alarm(answer.inputs))
    assert scm.effects(later).query("`class` == 1 and kind == 'total'")["effect"].round(9).tolist() == [
        0.6,
        0,
    ]
    assert scm.decisive(later).to_frame()["counts"].tolist() == theirs[:, 1].tolist()
    assert (
        wb.audit(scm, later).figures["control_share"] == 0 and "<polyline" in wb.report(scm, later).to_html()
    )


def test_they_are_saved_and_streamed(tmp_path, monkeypatch):
    finder, X = discover(alarm), traces(50, 1)[0]
    expected = [str(each) for each in finder.explain(X)]
    monkeypatch.chdir(tmp_path)
    wb.save(finder, "run.whybox")
    np.save("traces.npy", X)
    stream(wb.load("run.whybox", alarm), "traces.npy", "streamed.json")
    source = f"WINDOWS, HOURS = {WINDOWS}, {HOURS}\n{getsource(windows)}{getsource(alarm)}"
    (tmp_path / "monitor.py").write_text(source)
    assert main(["explain", "run.whybox", "traces.npy", "--model", "monitor:alarm", "-o", "asked.json"]) == 0
    for name in ("streamed.json", "asked.json"):
        assert [each["sentence"] for each in json.loads((tmp_path / name).read_text())] == expected
