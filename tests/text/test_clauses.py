"""Named concepts of text, on reviews whose every clause is known."""

import re
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer

import whybox as wb
from whybox.domains.text import Texts
from whybox.domains.text.clauses.editing import VERSIONS
from whybox.domains.text.clauses.noisy_or import log_chances
from whybox.engine.causal import Unconnected
from whybox.engine.contrasts import Contrasts
from whybox.engine.effects import mean_effects

SUBJECTS = {"food": ["the soup", "the pasta", "our steak"], "service": ["the waiter", "our host"]}
WORDS = {  # with each one's weight for the model
    ("food", "good"): {"tasty": 0.5, "delicious": 1.5, "excellent": 1.0},
    ("food", "bad"): {"bland": -0.5, "burnt": -1.5, "awful": -1.0},
    ("service", "good"): {"kind": 0.4, "excellent": 1.0},
    ("service", "bad"): {"rude": -0.6, "awful": -1.0},
}
WEIGHTS = {word: weight for each in WORDS.values() for word, weight in each.items()}
OPENINGS = ["We came on Monday.", "It is near my office.", "I paid by card."]
encoder = HashingVectorizer(n_features=128, alternate_sign=False).transform


def model(texts):
    return expit([sum(weight * text.count(word) for word, weight in WEIGHTS.items()) for text in texts])


def reviews(count, seed):
    rng = np.random.default_rng(seed)
    labels = pd.DataFrame(rng.choice(["good", "bad", "none"], (count, 2)), columns=list(SUBJECTS))
    texts = []
    for row in labels.to_dict("records"):
        said = [
            f"{rng.choice(SUBJECTS[name])} was {rng.choice(list(WORDS[name, value]))}"
            for name, value in row.items()
            if value != "none"
        ]
        joint = ", and " if row["food"] == row["service"] else ", but "
        sentences = [joint.join(said)] if said and rng.random() < 0.5 else said
        texts.append(" ".join([rng.choice(OPENINGS), *(f"{each.capitalize()}." for each in sentences)]))
    return pd.Series(texts), labels


def truth(texts):
    """The labels, by a reading that owes nothing to the fit."""

    def value(text, name):
        found = re.findall(rf"(?:{'|'.join(SUBJECTS[name])}) was (\w+)", text.lower())
        return "/".join(sorted({"good" if WEIGHTS[word] > 0 else "bad" for word in found})) or "none"

    return pd.DataFrame({name: [value(text, name) for text in texts] for name in SUBJECTS})


(X, LABELS), (NEW, NEW_LABELS) = reviews(400, 0), reviews(40, 1)


def fit(model, texts, concepts, **settings):
    return wb.ConceptSCM(model, n_bootstraps=3, random_state=0, **settings).fit(texts, concepts)


@pytest.fixture(scope="module")
def scm():
    return fit(model, X, LABELS[:300], encoder=encoder, editor="builtin")


def test_a_texts_chances_are_those_of_clauses_that_speak_at_random():
    rng, rates = np.random.default_rng(0), np.array([[0, 0.5, 0.1], [0, 0.2, 0.9]])
    mentions = rng.poisson(rates, (40_000, *rates.shape)).sum(axis=1)
    shares = np.c_[mentions.sum(axis=1) == 0, mentions[:, 1:] / mentions.sum(axis=1, keepdims=True).clip(1)]
    found = np.exp(log_chances(rates.sum(axis=0)[None], np.array([0])))[0]
    np.testing.assert_allclose(found, shares.mean(axis=0), atol=0.01)


def test_labels_on_whole_texts_locate_each_concept_in_its_clause(scm):
    assert scm.transform(NEW).astype(str).equals(NEW_LABELS.astype(str))
    for name, places in scm.locate(NEW).items():
        pattern = rf"(?i)(?:{'|'.join(SUBJECTS[name])}) was \w+"
        assert list(places) == [[found.span() for found in re.finditer(pattern, text)] for text in NEW]


@pytest.mark.parametrize("value", ["good", "bad", "none"])
def test_an_edit_sets_its_concept_and_keeps_the_rest(scm, value):
    edited = scm.what_if(NEW, {"food": value}).inputs
    assert truth(edited).equals(NEW_LABELS.assign(food=value))
    assert edited[NEW_LABELS.food == value].equals(NEW[NEW_LABELS.food == value])
    assert all(old.split(".")[0] in new for old, new in zip(NEW, edited, strict=True))
    clause = r"\w+ \w+ was \w+"
    assert edited.str.fullmatch(
        rf"(?:(?=[A-Z])(?:{'|'.join(OPENINGS)}|{clause}(?:, (?:and|but) (?=[a-z]){clause})?\.)(?: |$))+"
    ).all()


@pytest.mark.parametrize(
    ("text", "changes", "pattern"),
    [
        (
            "Our steak was burnt, but the waiter was kind.",
            {"food": "good"},
            r"Our steak was \w+, and the waiter was kind\.",
        ),
        (
            "The soup was tasty, and our host was kind.",
            {"service": "bad"},
            r"The soup was tasty, but our host was \w+\.",
        ),
        ("The soup was tasty, despite the rude waiter.", {"service": "none"}, r"The soup was tasty\."),
        ("The soup was tasty.", {"food": "none"}, "|".join(OPENINGS)),
        ("", {"service": "good"}, r"(The waiter|Our host) was (kind|excellent)\."),
        (
            "<p>I paid by card 👍🏽</p>\r\n<p><b>The soup was bland</b> </p>\t\n",
            {"food": "good"},
            r"<p>I paid by card 👍🏽</p>\r\n<p><b>The soup was (tasty|delicious|excellent)</b> </p>\t\n",
        ),
    ],
)
def test_an_edit_reads_as_a_sentence(scm, text, changes, pattern):
    labels = pd.DataFrame({"service": ["bad"]}) if "despite" in text else None
    assert re.fullmatch(pattern, scm.what_if([text], changes, concepts=labels).inputs[0])


def test_an_answer_is_the_mean_of_its_edits_and_its_interval_spans_them(scm):
    texts, (member,) = Texts(list(NEW)), scm._fit.members
    codes = member.concepts.read(texts)
    wanted = {value: codes.copy() for value in ("good", "bad")}
    scores = {}
    for value, own in wanted.items():
        own[:, 0] = scm.concept_values_["food"].index(value)
        scores[value] = np.array(
            [model(member.concepts.edit_version(texts, codes, own, d).strings) for d in range(VERSIONS)]
        )
    answer, drawn = scm.what_if(NEW, {"food": "good"}), scores["good"]
    np.testing.assert_allclose(answer.after[:, 1], drawn.mean(axis=0))
    assert np.ptp(drawn, axis=0).max() > 0.1
    assert (answer.lower[:, 1] <= drawn.min(axis=0) + 1e-9).all()
    assert (answer.upper[:, 1] >= drawn.max(axis=0) - 1e-9).all()
    engine, values = scm._engine(NEW), np.array([wanted[each][0, 0] for each in ("bad", "good")])
    engine = replace(engine, world=Unconnected().abduct(engine.query, engine.output))  # it adds no doubt
    found, _ = mean_effects(engine, Contrasts(0, values[0], lambda p: p, []), np.full(40, 1 / 40), 0)
    effect, lower, upper = found[:, 0, values[1], 1]
    moves = scores["good"] - scores["bad"]
    error = 1.645 * moves.mean(axis=0).std(ddof=1) / np.sqrt(40)
    means = moves.mean(axis=1)
    gaps = np.array([0, means.min(), means.max()]) - means.mean()
    np.testing.assert_allclose(
        [effect, lower, upper], means.mean() + np.array([0, -1, 1]) * np.hypot(error, gaps)
    )


def test_the_readers_error_extends_an_effects_interval_away_from_zero_alone(scm):
    def effects(misread):
        causal = replace(scm._fit.causal, misread=np.full(2, misread))
        found = copy(scm)._adopt(replace(scm._fit, causal=causal), scm.blackbox_).effects(NEW)
        return found.query("kind == 'total'")[["effect", "lower", "upper"]].to_numpy()

    sure, unsure = effects(0.0), effects(0.2)
    short = 0.2 * sure[:, 0]
    np.testing.assert_allclose(
        unsure - sure, np.c_[0 * short, short.clip(max=0), short.clip(min=0)], atol=1e-9
    )


def test_an_edit_does_not_depend_on_the_other_texts(scm):
    together = scm.what_if(NEW[:8], {"service": "bad"})
    alone = [scm.what_if([text], {"service": "bad"}) for text in NEW[:8]]
    assert together.inputs.tolist() == [each.inputs[0] for each in alone]
    np.testing.assert_allclose(together.after, [each.after[0] for each in alone])


def test_a_very_long_text_changes_only_in_its_concept(scm):
    filler = "We came on Monday.\n" * 1200
    edited = scm.what_if([f"{filler}The soup was bland.\n{filler}"], {"food": "none"}).inputs[0]
    assert edited == f"{filler}\n{filler}"


@pytest.mark.parametrize("first", [True, False], ids=["start", "end"])
def test_a_clause_is_added_at_the_end_of_its_texts_where_such_clauses_stand(first):
    rng, rude = np.random.default_rng(0), 1 * (np.arange(60) % 3 == 0)
    parts = [["The waiter was rude."] * e + list(rng.choice(OPENINGS, rng.integers(8, 16))) for e in rude]
    texts = [" ".join(each if first else each[::-1]) for each in parts]
    scm = fit(model, texts, pd.DataFrame({"rude": rude}), encoder=encoder, editor="builtin")
    expected = [texts[1], "The waiter was rude."]
    assert scm.what_if(texts[1:2], {"rude": 1}).inputs == [" ".join(expected[::-1] if first else expected)]


def test_texts_with_no_word_are_refused():
    with pytest.raises(wb.WhyboxError, match="empty"):
        fit(lambda batch: np.linspace(0.1, 0.9, len(batch)), ["", " ", "..."] * 20, {"slow": ["slow"]})
