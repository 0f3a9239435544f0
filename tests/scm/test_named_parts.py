"""Parts of photographs as the concepts of a causal model, and labels matched to them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import matthews_corrcoef

import whybox as wb
from whybox.concepts.homes.matching import agreements, pairs
from whybox.concepts.labels.taught import Teaching
from whybox.concepts.parts.encoder import Encoder
from whybox.data.concepts import Vocabulary

RED, BLUE = (230, 20, 20), (20, 20, 230)


def photographs(count, seed):
    """Of three sizes: grey, dim or bright, and with a red and a blue square at random."""
    rng, found = np.random.default_rng(seed), []
    labels = pd.DataFrame(rng.integers(2, size=(count, 3)), columns=["red", "blue", "bright"])
    for red, blue, bright in labels.to_numpy():
        height, width = [(32, 32), (32, 48), (48, 32)][rng.integers(3)]
        photo = rng.normal(120 + 12 * bright, 3, (height, width, 3)).astype(np.uint8)
        for there, colour, left in ((red, RED, 0), (blue, BLUE, width // 2)):
            top, left = rng.integers(height - 10), left + rng.integers(width // 2 - 10)
            photo[top : top + 10 * there, left : left + 10] = colour
        found.append(photo)
    return found, labels


def coloured(photo, colour):
    return np.abs(photo.astype(int) - colour).max(axis=2) < 60


def model(photos):
    red, blue = (np.array([coloured(each, colour).sum() > 30 for each in photos]) for colour in (RED, BLUE))
    return expit(-2 + 4.0 * red - 1.5 * blue)


def encoder(photos):
    return [each.reshape(16, len(each) // 16, 16, -1, 3).mean(axis=(1, 3)) for each in photos]


(X, LABELS), (NEW, NEW_LABELS) = photographs(100, 0), photographs(12, 1)


def fit(concepts, **settings):
    return wb.ConceptSCM(model, [], n_bootstraps=3, random_state=0, **settings).fit(X, concepts)


@pytest.fixture(scope="module")
def finder():
    settings = {"recipe": "photos", "encoder": encoder, "verbose": False, "random_state": 0}
    return wb.ConceptDiscovery(model, 2, **settings).fit(X)


def test_parts_are_edited_on_the_model_and_saved_whole(finder, tmp_path):
    wb.save(fit(finder), tmp_path / "run.whybox")
    scm = wb.load(tmp_path / "run.whybox", model, encoder=encoder)
    assert scm.transform(NEW).c0.tolist() == NEW_LABELS.red.tolist()
    ours, theirs = (each.what_if(NEW, {"c0": 0}) for each in (scm, finder))
    assert ours.measured_on == "black box" and (ours.after[:, 1] < 0.2).all()
    assert all(map(np.array_equal, ours.inputs, theirs.inputs))
    assert [each.shape for each in ours.inputs] == [each.shape for each in NEW]


def test_a_label_takes_the_place_of_its_part_and_one_without_stays_on_the_surrogate(finder):
    labels = LABELS[["red", "bright"]][:70]
    with pytest.warns(wb.WhyboxWarning, match="'bright' match no discovered concept"):
        scm = fit([finder, labels])
    assert scm.concept_names_ == ["c1", "red", "bright"] and "'red' is read and edited as c0" in scm.notes_[0]
    assert scm.transform(NEW).equals(NEW_LABELS[["blue", "red", "bright"]].rename(columns={"blue": "c1"}))
    assert [scm.what_if(NEW, {name: 0}).measured_on for name in labels] == ["black box", "surrogate"]
    places = scm.locate(NEW)
    assert [each.any() for each in places["red"]] == NEW_LABELS.red.astype(bool).tolist()
    assert [each.all() for each in places["bright"]] == NEW_LABELS.bright.astype(bool).tolist()
    assert wb.audit(scm, NEW, concepts=[finder, NEW_LABELS[["red", "bright"]]]).figures["achieved"] > 0.9


@pytest.mark.parametrize("given", ["editor", "encoder"])
def test_labels_alone_borrow_the_edits_of_a_part(finder, given, monkeypatch):
    monkeypatch.setattr(Encoder, "of", lambda *_: Encoder(None, False, encoder))
    labels = {"mark": LABELS.red.map({1: "marked", 0: "plain"})}
    scm = fit(labels, **{given: finder if given == "editor" else "some/model"})
    answer = scm.what_if(NEW, {"mark": "plain"})
    assert scm.concept_names_ == ["mark"] and scm.references_ == {"mark": "plain"}
    assert answer.measured_on == "black box" and not any(coloured(e, RED).sum() > 30 for e in answer.inputs)


def test_a_match_is_close_beyond_chance_and_the_right_way_round():
    rng = np.random.default_rng(0)
    shown = rng.integers(2, size=(200, 3))
    first, second, third = shown.T
    noisy, few = first ^ (rng.random(200) < 0.1), np.where(np.arange(200) < 8, third, -1)
    assert agreements(shown, noisy) == pytest.approx([matthews_corrcoef(noisy, each) for each in shown.T])
    labels = np.column_stack([noisy, first, 1 - second, few])
    teaching = Teaching(None, Vocabulary(list("abcd"), [[0, 1]] * 4), labels, {}, None, "cpu", rng)
    assert pairs(shown, teaching, [0, 1, 2, 3], set()) == {1: 0}
