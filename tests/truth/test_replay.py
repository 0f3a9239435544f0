"""Whoever makes a printed edit gets the printed score. The reader knows nothing of whybox's code."""

import random
import re

import numpy as np
import pandas as pd
import pytest
from truth.households import claims, fit, households

import whybox as wb
from benchmarks.replay.demos import DEMOS, printed_by
from benchmarks.replay.everything import predictor, replayed
from benchmarks.replay.reader import Reader
from benchmarks.replay.real import both

pytestmark = pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning")
X = households(500)


def assert_all_hold(found, least):
    assert [text for text, held in found if not held] == [] and len(found) >= least


@pytest.mark.parametrize("name", DEMOS)
def test_a_demo(name, monkeypatch):
    """With short training and fewer pictures. The benchmark runs the demos as they are."""
    whole = wb.ConceptDiscovery.fit

    def briefly(self, X):
        if not isinstance(X, np.ndarray):
            return whole(self, X[:150])
        if self.recipe == "photos":
            return whole(self.set_params(encoder=colours, max_queries=600), X[:48])
        return whole(self.set_params(steps=80), X[:400])

    def colours(images):
        count, height, width, _ = images.shape
        return (images / 255).reshape(count, height // 8, 8, width // 8, 8, 3).mean((2, 4))

    monkeypatch.setattr(wb.ConceptDiscovery, "fit", briefly)
    assert_all_hold(printed_by(name), 10)


def test_discover_then_distill_with_and_without_a_graph():
    def other(rows):
        return claims(rows.assign(rooms=9 - rows.rooms))

    found, figures = both(claims, other, X, 0, wb.Constraints(may_change=["distance", "rooms"]))
    assert_all_hold(found, 500)
    assert len(set(figures["first"].values())) == 1


def test_a_number_is_given_in_full_where_its_rounding_would_alter_the_score():
    def touchy(rows):
        return claims(rows) * np.where(rows.distance * 1e4 % 1 > 0.5, 0.5, 1)

    scm = fit(touchy, X)
    assert_all_hold(replayed(scm, touchy, X, "<p></p>", 60), 100)
    said = (" ".join(map(str, each.explain(X[:60]))) for each in (scm, fit(claims, X)))
    assert [bool(re.search(r"\.\d{8}", each)) for each in said] == [True, False]


def test_the_reader_catches_a_false_score_and_a_score_without_its_edit():
    reader, case = Reader(predictor(claims), [0, 1], X), fit(claims, X).explain(X[:1])[0]
    assert_all_hold(list(reader.sentence(0, case.sentence)), 2)
    false = [case.sentence.replace("be 0.", "be 0.0"), "Without damp, it would be 0.20."]
    assert not any(all(held for _, held in reader.sentence(0, each)) for each in false)


def test_any_rewriting_of_a_text_is_stated_to_the_character():
    rng, words = random.Random(0), ["a", "cold", "Soup", "was", "late", ",", ".", "it's", "寿司", "\n"]

    def rewritten(text):
        tokens = text.split(" ")
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(tokens) + 1)
            tokens[at : at + rng.randint(0, 2)] = rng.choices(words, k=rng.randint(0, 2))
        return " ".join(tokens)

    def editor(texts, concept, value):
        return [rewritten(each).replace("rude", "") + " rude" * value for each in texts]

    def model(texts):
        """Any change of a character changes its answer."""
        return np.array([sum(at * ord(c) for at, c in enumerate(each, 1)) % 89 / 100 + 0.1 for each in texts])

    texts = pd.Series([" ".join(rng.choices([*words, "rude"], k=rng.randint(4, 30))) for _ in range(150)])
    scm = fit(model, texts, {"rude": ["rude"]}, editor=editor)
    assert_all_hold(replayed(scm, model, texts, "<p></p>", 150), 100)
