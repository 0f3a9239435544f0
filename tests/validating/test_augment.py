"""From a shortcut to its cure, for tables and texts."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from validating.applicants import applicants, drawn, explained, risk

import whybox as wb

SIGNATURE = "Sent from my phone"


def test_a_table_keeps_its_other_columns_and_its_labels():
    X = applicants(300, 1).set_index(np.arange(300)[::-1] + 7)
    y = pd.Series(drawn(risk(X, abroad=0.4), 0), X.index, name="bad")
    inputs, labels = explained(risk).augment(X, y.sort_index(), "abroad")
    expected = pd.concat([X.assign(abroad=value, bad=y) for value in (0, 1)])
    made = inputs.join(labels)
    assert made.value_counts().sort_index().equals(expected.value_counts().sort_index())
    assert inputs.dtypes.equals(X.dtypes)


def reviews(count, seed, signed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=count)
    words = np.array([["good", "lovely", "fine"], ["bad", "cold", "rude"]])
    said = words[y ^ (rng.random(count) < 0.15), rng.integers(3, size=count)]
    ends = np.where(rng.random(count) < np.take(signed, y), f" {SIGNATURE}", "")
    return [f"We found the place {word} that day.{end}" for word, end in zip(said, ends, strict=True)], y


def trained(texts, y):
    return make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, y)


def test_a_signature_is_blamed_gated_seen_to_shift_and_cured():
    (texts, y), (unseen, truth) = reviews(400, 0, [0.02, 0.95]), reviews(400, 1, [0.3, 0.3])
    concepts = {"signed": wb.Concept(words=[SIGNATURE]), "rude": wb.Concept(words=["rude"])}
    scm = wb.ConceptSCM(trained(texts, y), n_bootstraps=3, random_state=0).fit(texts, concepts)
    first = scm.mistakes(unseen, truth).iloc[0]
    assert first["concept"] == "signed" and first["blamed"] and first["mended"] > first["control"]
    assert scm.shift(unseen, reviews(400, 2, [0.8, 0.8])[0])["concept"][0] == "signed"
    expect = {"signed": "no effect", "rude": "raises 1"}
    assert [e.verdict for e in wb.audit(scm, unseen, expect=expect).expectations] == ["broken", "holds"]

    inputs, labels = scm.augment(texts, y, "signed")
    signed = np.array([SIGNATURE in each for each in inputs])
    assert isinstance(inputs, list) and labels[signed].mean() == labels[~signed].mean() == y.mean()
    cured = trained(inputs, labels)
    change = wb.compare(scm, cured, unseen).set_index(["concept", "class"]).loc["signed", 1]
    assert change["effect"] > 0.5 and abs(change["other"]) < 0.02
    again = wb.ConceptSCM(cured, n_bootstraps=3, random_state=0).fit(reviews(200, 3, [0.3, 0.3])[0], concepts)
    assert not wb.audit(again, unseen, expect=expect).failed


def test_an_unknown_concept_or_too_few_labels_are_refused():
    scm, X = explained(risk), applicants(50, 1)
    for y, concept in ((np.zeros(50), "abraod"), (np.zeros(40), "abroad")):
        with pytest.raises(wb.WhyboxError):
            scm.augment(X, y, concept)
