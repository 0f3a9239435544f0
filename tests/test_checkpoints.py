"""Every kind of fit resumes from the model's kept answers, and never from another model's."""

import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from discovery import bars, test_parts
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

import whybox as wb
from whybox.blackbox.resuming import resumed
from whybox.io.disk_cache import DiskCache

RNG = np.random.default_rng(0)
TEXTS = [
    " ".join(RNG.choice(["rude", "slow", "fine", "warm", "cheap", "loud", "tidy"], 3)) for _ in range(80)
]
TABLE = pd.DataFrame({"debt": RNG.normal(size=120), "job": RNG.choice(["yes", "no"], 120)})
NOTED = TABLE[:80].assign(note=[f"The staff were {each} on day {at}." for at, each in enumerate(TEXTS)])
ENCODER = HashingVectorizer(n_features=64).transform


def debt(rows):
    return 0.2 + 0.6 * (rows["debt"] > 0).to_numpy()


def rude(texts):
    return np.array([0.1 + 0.7 * ("rude" in each) for each in texts])


def discover(X, box, **settings):
    return wb.ConceptDiscovery(box, verbose=False, **settings).fit(X)


def distill(box, **settings):
    return wb.ConceptSCM(box, [], n_bootstraps=3, **settings).fit(TABLE, {"owes": "debt > 0"})


KINDS = {
    "rules": (debt, partial(discover, TABLE, max_queries=2000)),
    "phrases": (rude, partial(discover, TEXTS, encoder=ENCODER)),
    "table with text": (
        lambda rows: (debt(rows) + rude(rows["note"])) / 2,
        partial(discover, NOTED, encoder=ENCODER, max_queries=2000),
    ),
    "photographs": (
        test_parts.spotter,
        partial(
            discover,
            test_parts.drawn(50, 0).images,
            recipe="photos",
            encoder=test_parts.colours,
            max_queries=300,
        ),
    ),
    "aligned images": (bars.rule, partial(discover, bars.draw(60)[0], n_concepts=2, steps=5)),
    "discrete": (debt, distill),
    "published": (debt, partial(distill, mechanism="local")),
}


class Service:
    def __init__(self, model, lasts=np.inf):
        self.model, self.lasts, self.rows = model, lasts, 0

    def __call__(self, inputs):
        if self.rows >= self.lasts:
            raise ConnectionError("the service went away")
        self.rows += len(inputs)
        return self.model(inputs)


@pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_a_resumed_fit_is_the_unbroken_one_and_pays_only_for_the_rest(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("whybox.domains.image.switches.stand_in.STEPS", 20)
    monkeypatch.setattr("whybox.causal.published.training.STEPS", 20)
    (model, fit), path = KINDS[kind], tmp_path / "progress"
    whole = Service(model)
    unbroken = fit(wb.BlackBox(whole, batch_size=40), random_state=0)
    first, rest = Service(model, whole.rows / 2), Service(model)
    with pytest.raises(wb.WhyboxError, match="went away"):
        fit(wb.BlackBox(first, batch_size=40), random_state=0, checkpoint=path)
    # With no seed, it takes the first one's.
    again = fit(wb.BlackBox(rest, batch_size=40), checkpoint=path)
    assert rest.rows <= whole.rows - first.rows + 2 * first.rows**0.5
    np.testing.assert_array_equal(again.flows_, unbroken.flows_)
    assert not list(tmp_path.iterdir())


def asked(path, model, X, batches, stop=False, **settings):
    box = wb.BlackBox(model, **settings)
    with resumed(path, X, box, None):
        answers = [box.predict_proba(each) for each in batches]
        if stop:
            raise KeyboardInterrupt
    return np.concatenate(answers)


def interrupted(*given, **settings):
    with pytest.raises(KeyboardInterrupt):
        asked(*given, stop=True, **settings)


def test_another_model_or_other_data_starts_afresh_and_says_so(tmp_path):
    path, other = tmp_path / "progress", TABLE.assign(job="no")
    interrupted(path, debt, TABLE, [TABLE])
    with pytest.warns(wb.WhyboxWarning, match="another model"):
        answers = asked(path, lambda rows: debt(rows) + 0.001, TABLE, [TABLE])
    np.testing.assert_allclose(answers[:, 1], debt(TABLE) + 0.001)
    interrupted(path, debt, TABLE, [TABLE])
    with pytest.warns(wb.WhyboxWarning, match="other data"):
        asked(path, debt, other, [other])


def test_a_model_that_differs_only_on_later_edits_is_found_out(tmp_path):
    batches = [TABLE, TABLE.assign(job="retired")]
    interrupted(tmp_path / "progress", debt, TABLE, batches)
    with pytest.raises(wb.WhyboxError, match="another model"):
        asked(tmp_path / "progress", lambda rows: debt(rows) / (1 + (rows.job == "retired")), TABLE, batches)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("error")
def test_a_noisy_model_resumes_and_still_looks_noisy(tmp_path):
    rng = np.random.default_rng(0)
    first, second = (Service(lambda rows: debt(rows) + rng.uniform(0, 0.1, len(rows))) for _ in range(2))
    interrupted(tmp_path / "progress", first, TABLE, [TABLE] * 4)
    answers = asked(tmp_path / "progress", second, TABLE, [TABLE] * 4)
    assert (first.rows, second.rows < 100, len(np.unique(answers[:, 1]))) == (480, True, 480)


def test_an_answer_that_stopped_the_fit_is_not_kept(tmp_path):
    batches, garbled = [TABLE, TABLE[:1]], lambda rows: debt(rows) + 5 * (len(rows) == 1)
    with pytest.raises(wb.WhyboxError, match="probabilit"):
        asked(tmp_path / "progress", garbled, TABLE, batches)
    assert asked(tmp_path / "progress", debt, TABLE, batches).max() == 0.8


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.arange(100.0)[:, None],
        lambda: sparse.eye(100, format="csr"),
        lambda: pd.DataFrame({"tags": [[at] for at in range(100)]}),
        lambda: pd.Series(["half \ud83d"] * 100, dtype=object),
    ],
)
def test_inputs_are_known_by_their_content_and_labels_come_back(make, tmp_path):
    rows = []

    def label(inputs):
        rows.append(inputs.shape[0])
        return np.array(["no"] * rows[-1], object)

    interrupted(tmp_path / "progress", label, make(), [make()], classes=["no", "yes"])
    answers = asked(tmp_path / "progress", label, make(), [make()], classes=["no", "yes"])
    assert (rows, answers.argmax(1).max()) == ([100, 20], 0)


def test_another_database_is_left_alone_and_a_damaged_entry_is_none(tmp_path):
    with closing(sqlite3.connect(tmp_path / "mine")) as base:
        base.execute("CREATE TABLE entries (key)")
    before = (tmp_path / "mine").read_bytes()
    with pytest.raises(wb.WhyboxError, match="not a checkpoint"):
        distill(debt, checkpoint=tmp_path / "mine")
    assert (tmp_path / "mine").read_bytes() == before
    cache = DiskCache(tmp_path / "cache")
    cache.put("key", b"an answer")
    assert cache.get("key") == b"an answer"
    cache.path.write_bytes(cache.path.read_bytes().replace(b"an answer", b"an ANSWER"))
    assert cache.get("key") is None
