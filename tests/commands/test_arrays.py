"""A kind of input that a user registers goes through the commands and the workers as a plain array."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from pandas.testing import assert_frame_equal

import whybox as wb
from whybox.core.candidates import Candidates, Discovered
from whybox.core.domain import Domain
from whybox.core.kinds import InputKind
from whybox.domains.opaque import AsGiven
from whybox.domains.registry import KINDS
from whybox.tags import stored
from whybox.workflows.streaming import stream

SERIES = np.random.default_rng(0).integers(2, size=(400, 7)).astype(float)


@stored("test-weeks")
@dataclass(frozen=True)
class Weeks(Domain):
    noun = "week"

    @staticmethod
    def claims(X):
        return isinstance(X, np.ndarray) and X.shape[1:] == (7,)

    def open(self, X):
        return AsGiven(np.array(X))


@stored("test-peaks")
@dataclass(frozen=True)
class Peaks(Discovered):
    days: list
    descriptions: list

    def keep(self, order):
        return Peaks([self.days[k] for k in order], [self.descriptions[k] for k in order])

    def read(self, inputs):
        return inputs.given[:, self.days].astype(np.int8)

    def edit(self, inputs, current, wanted):
        edited = inputs.given.copy()
        edited[:, self.days] = wanted
        return AsGiven(edited)


def alarm(weeks):
    return 0.1 + 0.8 * weeks[:, 2]


def test_from_a_file_of_arrays_to_answers_here_and_on_workers(whybox, tmp_path, monkeypatch, request):
    peaks = Peaks([*range(7)], [f"a peak on day {day}" for day in range(7)])
    KINDS.append(InputKind(Weeks, {"default": lambda _: Candidates(peaks)}))
    request.addfinalizer(KINDS.pop)
    monkeypatch.setattr("whybox.workflows.jobs.CHUNK_VALUES", 7 * 150)
    data, run, model = tmp_path / "weeks.npy", tmp_path / "run.whybox", ("--model", f"{__name__}:alarm")
    np.save(data, SERIES)
    assert whybox("discover", data, *model, "-o", run).code == 0
    finder = wb.load(run, alarm)
    assert finder.descriptions_ == ["a peak on day 2"]
    lines = [f"{row}: {each}" for row, each in enumerate(finder.explain(SERIES))]
    assert whybox("explain", run, data, *model).out.splitlines() == lines
    stream(finder, data, tmp_path / "here.parquet", changes={"c0": 0})
    here = pd.read_parquet(tmp_path / "here.parquet")
    assert here["row"].tolist() == np.arange(400).repeat(2).tolist()
    assert here["after"][1::2].to_numpy() == pytest.approx(0.1)
    with Client(processes=False, n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        stream(finder, data, tmp_path / "there", changes={"c0": 0}, scheduler=client)
    assert_frame_equal(pd.read_parquet(tmp_path / "there"), here)
