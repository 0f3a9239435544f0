"""Edits that are kept, and answers that are remembered, are those that would have been made again."""

import numpy as np
import pandas as pd
import pytest

import whybox as wb
from whybox.explainer.base import BaseExplainer
from whybox.io.frames import column_arrays, from_arrays

X, _ = wb.samples.planted_lending(500)
RULES = {"late": "arrears == 'yes'", "no reserve": "savings < 1000", "young": "age < 30"}
TEXTS = [f"The {what} was {how} today" for what in ("food", "tea", "bus") for how in ("awful", "fine", "odd")]


def risk(rows):
    return (0.1 + 0.4 * (rows["arrears"] == "yes") + 200 / (500 + rows["savings"].fillna(0))).to_numpy()


def tone(texts):
    return [0.2 + 0.6 * ("awful" in each) + len(each) / 1000 for each in texts]


@pytest.mark.parametrize(
    ("model", "inputs", "concepts"), [(risk, X, RULES), (tone, TEXTS * 5, {"harsh": ["awful"]})]
)
def test_a_report_says_the_same_in_fewer_queries(model, inputs, concepts, monkeypatch):
    scm = wb.ConceptSCM(model, random_state=0).fit(inputs, concepts)

    def reported():
        before = scm.blackbox_.queries
        summary = wb.report(scm, inputs).summary
        return {name: str(each) for name, each in summary.items()}, scm.blackbox_.queries - before

    remembered, fewer = reported()
    monkeypatch.setattr(BaseExplainer, "_remembering", lambda self: self)
    afresh, more = reported()
    assert remembered == afresh
    assert fewer < more


def test_no_answer_is_remembered_for_another_row_or_model():
    scm = wb.ConceptSCM(risk, random_state=0).fit(X, RULES)
    twin, poorer = scm._remembering(), X.assign(savings=X["savings"] * 0.99)
    twin.explain(X)
    edits = twin.explain(poorer).single_edits
    np.testing.assert_allclose(edits.scores[:, 1], risk(edits.inputs))

    def other(rows):
        return 1 - risk(rows)

    pd.testing.assert_frame_equal(wb.compare(twin, other, X), wb.compare(scm, other, X))


def test_a_frame_comes_back_from_its_arrays():
    class Own(pd.DataFrame):
        _constructor = property(lambda self: Own)

    times = pd.date_range("2024-01-01", periods=2, tz="Europe/Rome")
    columns = {"a": [1, 2], "b": times, "c": times.tz_localize(None), "d": pd.array([1, None]), 5: ["x", "y"]}
    frame = Own(columns | {"e": pd.Series(["x", None], dtype=object), "f": pd.Categorical(["x", None])})
    frame.attrs["unit"] = "kg"
    again = from_arrays(column_arrays(frame), frame, frame.index)
    pd.testing.assert_frame_equal(again, frame)
    assert type(again) is Own and again.attrs == frame.attrs
