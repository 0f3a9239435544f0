"""A model may change its inputs, fill one buffer again, and answer in another order."""

import copy
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars
import pytest
import torch
from PIL import Image

from whybox import BlackBox, WhyboxError

RISK = np.random.default_rng(0).random(12)
SHUFFLED = np.random.default_rng(1).permutation(12)


@pytest.mark.parametrize(
    ("inputs", "change"),
    [
        (["a", "b"], lambda x: x.reverse()),
        ([[1], [2]], lambda x: x[0].clear()),
        ([{"a": 1}, {"a": 2}], lambda x: x[0].clear()),
        ([SimpleNamespace(a=1), SimpleNamespace(a=2)], lambda x: setattr(x[0], "a", 5)),
        ([np.ones((5, 5)), np.ones((6, 6))], lambda x: x[0].fill(0)),
        ([Image.new("L", (8, 8)), Image.new("L", (8, 8))], lambda x: x[0].thumbnail((2, 2))),
        ({"a": [1, 2]}, lambda x: x["a"].reverse()),
        (pd.DataFrame({"tags": [["a"], ["b"]]}), lambda x: x["tags"][0].clear()),
        (pd.Series([np.ones(2), np.ones(2)]), lambda x: x[0].fill(0)),
        (polars.DataFrame({"a": [1, 2], "b": [3, 4]}), lambda x: x.drop_in_place("a")),
    ],
)
def test_a_model_changes_only_its_own_copy(inputs, change):
    before = pickle.dumps(inputs)
    BlackBox(lambda x: (change(x), np.full(2, 0.3))[1]).predict_proba(inputs)
    assert pickle.dumps(inputs) == before


def test_a_tensor_that_needs_no_preparing_is_copied_too():
    images = torch.rand(2, 3, 8, 8)
    before = copy.deepcopy(images)
    BlackBox(lambda x: x.zero_()[:, 0, 0, 0], layout="NCHW").predict_proba(images)
    assert torch.equal(images, before)


@pytest.mark.parametrize("buffer", [np.zeros(4), torch.zeros(4, dtype=torch.float64)])
def test_answers_outlive_the_models_buffer(buffer):
    def model(x):
        np.asarray(buffer)[:] = x[:, 0]
        return buffer

    assert (BlackBox(model, batch_size=4).predict_proba(RISK[:, None])[:, 1] == RISK).all()


@pytest.mark.parametrize(
    "index", [range(12), SHUFFLED, SHUFFLED + 100, list("abcdefghijkl"), SHUFFLED // 3, list("aabbccaabbcc")]
)
@pytest.mark.parametrize(
    "model",
    [
        lambda x: x["risk"].sort_values(),
        lambda x: x["risk"].sort_index(),
        lambda x: pd.Series(x["risk"].to_numpy()),
        lambda x: x.reset_index(drop=True)["risk"][::-1] if x.index[0] == "a" else x["risk"],
        lambda x: x.groupby("id")["risk"].mean(),
        lambda x: pd.DataFrame({"no": 1 - x["risk"], "yes": x["risk"]})[::-1],
    ],
)
def test_answers_are_matched_to_rows_by_their_index(index, model):
    rows, box = pd.DataFrame({"risk": RISK, "id": SHUFFLED * 7}, index), BlackBox(model)
    box.predict_proba(rows.set_axis(range(50, 62)))
    assert (box.predict_proba(rows)[:, 1] == RISK).all()


def test_edits_of_one_row_keep_their_label_and_their_answers():
    bonus = pd.Series(np.arange(12) / 100)
    box = BlackBox(lambda x: (x["risk"] / 2 + bonus[x.index].to_numpy()).sort_values())
    rows = pd.DataFrame({"risk": RISK})
    box.predict_proba(rows)
    np.testing.assert_allclose(box.predict_proba(rows.set_axis([7] * 12))[:, 1], RISK / 2 + 0.07)


def test_answers_for_texts_go_by_position_or_by_text():
    texts = ["ccc", "a", "bb", "a"]
    for index in (lambda _: None, lambda x: x):
        box = BlackBox(lambda x, index=index: pd.Series([len(e) / 10 for e in x], index(x)).sort_values())
        np.testing.assert_allclose(box.predict_proba(texts)[:, 1], [0.3, 0.1, 0.2, 0.1])


def test_labels_that_match_no_row_are_refused():
    with pytest.raises(WhyboxError, match="index"):
        BlackBox(lambda _: pd.Series(RISK, SHUFFLED + 5)).predict_proba(pd.DataFrame({"risk": RISK}))
