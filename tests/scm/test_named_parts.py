"""Parts of photographs as the concepts of a causal model, and labels matched to them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import matthews_corrcoef

import whybox as wb
from whybox.io.concepts import Vocabulary
from whybox.scm.grounding.matching import Matched, Pair, agreements, pairs_for
from whybox.supervised.concepts import Supervision

RED, BLUE = (230, 20, 20), (20, 20, 230)


def photographs(count, seed):
    """Grey and of three sizes, with a red and a blue square at random. None shows whether it is sold."""
    rng, found = np.random.default_rng(seed), []
    labels = pd.DataFrame(rng.integers(2, size=(count, 3)), columns=["red", "blue", "sold"])
    for red, blue, _ in labels.to_numpy():
        height, width = [(32, 32), (32, 48), (48, 32)][rng.integers(3)]
        photo = rng.normal(120, 3, (height, width, 3)).astype(np.uint8)
        for there, colour, left in ((red, RED, 0), (blue, BLUE, width // 2)):
            top, left = rng.integers(height - 10), left + rng.integers(width // 2 - 10)
            photo[top : top + 10 * there, left : left + 10] = colour
        found.append(photo)
    return found, labels


def coloured(photo, colour):
    return np.abs(photo.astype(int) - colour).max(axis=2) < 60


def model(photos):
    return expit([4.0 * (coloured(each, RED).sum() > 30) - 2 for each in photos])


def encoder(photos):
    return [each.reshape(16, len(each) // 16, 16, -1, 3).mean(axis=(1, 3)) for each in photos]


(X, LABELS), (NEW, NEW_LABELS) = photographs(60, 0), photographs(8, 1)


def fit(concepts, **settings):
    return wb.ConceptSCM(model, [], n_bootstraps=3, random_state=0, **settings).fit(X, concepts)


@pytest.fixture(scope="module")
def finder():
    settings = {"recipe": "photos", "encoder": encoder, "verbose": False, "random_state": 0}
    return wb.ConceptDiscovery(model, 1, max_queries=300, **settings).fit(X)


def test_parts_are_edited_on_the_model_and_saved_whole(finder, tmp_path):
    wb.save(fit(finder), tmp_path / "run.whybox")
    scm = wb.load(tmp_path / "run.whybox", model, encoder=encoder)
    assert scm.transform(NEW).equals(finder.transform(NEW))
    ours, theirs = (each.what_if(NEW, {"c0": 0}) for each in (scm, finder))
    assert ours.measured_on == "black box" and ours.after[:, 1].mean() < ours.before[:, 1].mean() - 0.1
    assert all(map(np.array_equal, ours.inputs, theirs.inputs))
    assert [each.shape for each in ours.inputs] == [each.shape for each in NEW]


@pytest.mark.filterwarnings("ignore:'sold' gets no confident effect")
def test_labels_get_the_discoverys_part_or_one_that_the_model_ignores_or_none(finder):
    labels = LABELS.assign(blue=LABELS.blue.map({1: "marked", 0: "plain"}))[:50]
    with pytest.warns(wb.WhyboxWarning, match="'sold' match no part"):
        scm = fit([finder, labels])
    assert scm.concept_names_ == ["red", "blue", "sold"] and "'red' is read and edited as c0" in scm.notes_[0]
    shown, places = scm.transform(NEW), scm.locate(NEW)
    assert shown.red.tolist() == finder.transform(NEW).c0.tolist()
    assert np.mean((shown.blue == "marked") == NEW_LABELS.blue) > 0.7
    assert [each.any() for each in places["red"]] == (shown.red > 0).tolist()
    assert [scm.what_if(NEW, {name: 0}).measured_on for name in ("red", "sold")] == ["black box", "surrogate"]
    answer = scm.what_if(NEW, {"blue": "plain"})
    assert scm.references_["blue"] == "plain" and sum(coloured(e, BLUE).sum() > 30 for e in answer.inputs) < 2
    assert answer.measured_on == "black box" and scm.flows_["blue"] < 0.01 < scm.flows_["red"]


def test_labels_alone_borrow_the_edits_of_a_discovery(finder):
    scm = fit(LABELS[["red"]], editor=finder)
    assert wb.audit(scm, NEW, concepts=NEW_LABELS[["red"]]).figures["achieved"] > 0.8


@dataclass
class Switches:
    """Discovered concepts whose inputs are their own codes."""

    own: list

    def keep(self, order):
        return Switches(order)

    def read(self, inputs):
        return inputs[:, self.own]

    def edit_version(self, inputs, current, wanted, version):
        edited = inputs.copy()
        edited[:, self.own] = wanted
        return edited


def supervision_of(labels, values):
    return Supervision(None, Vocabulary(list("abcd")[: len(values)], values), labels, {}, None, "cpu", None)


def test_a_match_is_close_beyond_chance_and_the_right_way_round():
    rng = np.random.default_rng(0)
    shown = rng.integers(2, size=(200, 3))
    first, second, third = shown.T
    noisy, few = first ^ (rng.random(200) < 0.1), np.where(np.arange(200) < 8, third, -1)
    assert agreements(shown, noisy) == pytest.approx([matthews_corrcoef(noisy, each) for each in shown.T])
    task = supervision_of(np.column_stack([noisy, first, 1 - second, few]), [[0, 1]] * 4)
    assert pairs_for(shown, task, [0, 1, 2, 3], []) == [Pair(0, 1, 1)]


def test_a_value_may_have_several_parts_and_an_edit_moves_only_its_concepts_parts():
    rng = np.random.default_rng(0)
    kind = rng.choice(4, 300, p=[0.3, 0.2, 0.2, 0.3])  # none, white petals, yellow petals, seeds
    shown = np.column_stack([kind[:, None] == [1, 2, 3], rng.integers(2, size=(300, 20))]).astype(np.int8)
    codes = np.array([0, 1, 1, 2])[kind, None]
    task = supervision_of(np.where(np.arange(300)[:, None] < 120, codes, -1), [["bare", "petals", "seeds"]])
    pairs = pairs_for(shown, task, [0], [])
    assert sorted(pairs) == [Pair(0, 0, 1), Pair(1, 0, 1), Pair(2, 0, 2)]
    concepts = Matched.of(Switches([]), shown, task, pairs)
    assert (concepts.read(shown) == codes).all() and concepts.absent.tolist() == [0]
    for code in range(3):
        edited = concepts.edit(shown, codes, np.full_like(codes, code))
        assert (concepts.read(edited) == code).all() and (edited[:, :3].sum(axis=1) == min(code, 1)).all()
        assert (edited[:, 3:] == shown[:, 3:]).all() and (edited == shown)[codes[:, 0] == code].all()
