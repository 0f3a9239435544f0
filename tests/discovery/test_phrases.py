"""Concepts discovered in texts, against planted words and lines."""

import random
import re

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.feature_extraction.text import HashingVectorizer

import whybox as wb
from whybox.domains.text import Texts
from whybox.domains.text.phrases.grouping import agreement, groups_of
from whybox.domains.text.phrases.matching import worded
from whybox.domains.text.phrases.terms import terms_of
from whybox.samples.reviews import planted_reviews

encode = HashingVectorizer(n_features=512).transform
FILLERS = [a + b + c for a in "bdfklmnprst" for b in "aeiou" for c in ("mp", "lk", "rn")]
SECRET = "Zbigniew owes 4711 crowns"


def noise(count, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.sample(FILLERS, 6)).capitalize() + "." for _ in range(count)]


def discovered(model, texts, **settings):
    return wb.ConceptDiscovery(model, encoder=encode, random_state=0, verbose=False, **settings).fit(texts)


def detector(word):
    return lambda texts: np.array([0.9 if word(each) else 0.1 for each in texts])


@pytest.fixture(scope="module")
def reviews():
    return planted_reviews(300)


@pytest.fixture(scope="module")
def finder(reviews):
    return discovered(reviews.models["signature"], reviews.texts)


def test_a_signature_that_is_read_comes_first_whole_and_flagged(reviews, finder):
    assert finder.descriptions_[0] == "“Sent from my phone”"
    assert (finder.transform(reviews.texts)["c0"] == reviews.signed).all()
    assert finder.removals_.worth_a_look.astype(bool).tolist() == [True] + [False] * (len(finder.flows_) - 1)
    signed = reviews.texts[reviews.signed]
    places = finder.locate(signed)["c0"]
    assert {text[a:b] for text, [(a, b)] in zip(signed, places, strict=True)} == {"Sent from my phone"}
    plain = finder.what_if(signed, {"c0": 0}).inputs
    assert (plain + f" {reviews.signature}").equals(signed)
    assert finder.what_if(plain, {"c0": 1}).inputs.equals(signed)


def test_a_signature_that_is_not_read_is_listed_apart(reviews):
    blind = discovered(reviews.models["aspects"], reviews.texts)
    assert not any("phone" in each for each in blind.descriptions_)
    assert [(e.description, e.goes_with) for e in blind.ignored_] == [("“Sent from my phone”", "negative")]


def test_every_member_of_a_group_is_listed_and_none_is_filler(reviews, finder):
    listed = [each.words for each in finder.rules_.values()]
    assert listed == finder._fit.found.members and max(map(len, listed)) > 3
    texts = [
        each.replace(" ", " the ", at % 2).replace(".", " not.", at % 3) for at, each in enumerate(noise(90))
    ]
    found = discovered(lambda texts: [0.1 + 0.4 * (" the " in e) + 0.4 * (" not" in e) for e in texts], texts)
    assert found.descriptions_ == ["“not”"]


def test_a_sentence_quotes_the_texts_own_words(finder):
    text = "The food was excellent. SENT from my phone"
    assert "“SENT from my phone”" in finder.decisive([text]).sentence(0)


def test_edits_and_controls_take_as_many_words_and_never_the_same(reviews, finder):
    concepts, texts = finder._fit.found, Texts(reviews.texts[:150].tolist())
    codes = concepts.read(texts)
    wanted = codes * (np.random.default_rng(0).random(codes.shape) < 0.7)
    edited, control = (edit(texts, codes, wanted) for edit in (concepts.edit, concepts.control_edit))
    assert not (concepts.read(edited) * (codes > wanted)).any()
    sizes, left = (np.array([len(worded(e).spans) for e in each.strings]) for each in (texts, control))
    taken = (concepts.area(texts, codes, codes > wanted) * sizes).round()
    roomy = 2 * taken <= sizes
    assert (sizes - left == taken)[roomy].all() and taken[roomy].any()
    spared = zip(concepts.alone(texts, codes, codes > wanted).strings, control.strings, strict=True)
    assert all({*worded(gone).tokens} <= {*worded(text).tokens} for gone, text in spared)
    for edit, whole in ((concepts.edit, edited), (concepts.control_edit, control)):
        rows = np.arange(150)[::-7]
        assert edit(texts.take(rows), codes[rows], wanted[rows]).strings == whole.take(rows).strings
    assert set(concepts.alone(texts, codes, codes < 0).strings) == {""}


def test_a_run_reads_texts_with_no_encoder(reviews, finder, tmp_path):
    wb.save(finder, tmp_path / "run.whybox")
    opened = wb.load(tmp_path / "run.whybox", reviews.models["signature"])
    assert opened.transform(reviews.texts).equals(finder.transform(reviews.texts))
    assert opened.what_if(["Fine."], {"c0": 1}).inputs == ["Fine. Sent from my phone."]


@pytest.mark.parametrize(
    ("plant", "reads", "description"),
    [
        (lambda text: text.replace(" ", " zebra ", 1), lambda text: "zebra" in text.split(), "“zebra”"),
        (lambda text: f"{text} 🙂 :)", lambda text: "🙂 :)" in text, "“🙂 :)”"),
        (lambda text: text.replace(" ", " yet ", 1), lambda text: "yet" in text, "“yet”"),
        (lambda text: f"{text}手机发送。", lambda text: "手机发送" in text, "“手机发送”"),
        (
            lambda text: f"<p>{text}</p>\r\nBest wishes,\nAda Okafor",
            lambda text: "wishes,\nAda" in text,
            "“Best wishes, Ada Okafor”",
        ),
    ],
    ids=["word", "smileys", "conjunction", "unspaced", "two lines"],
)
def test_what_a_model_looks_for_to_the_letter_is_found_removed_and_added(plant, reads, description):
    texts = [plant(each) if at % 4 == 0 else each for at, each in enumerate(noise(80))]
    finder = discovered(detector(reads), texts)
    assert finder.descriptions_ == [description]
    for value, score in ((0, 0.1), (1, 0.9)):
        np.testing.assert_allclose(finder.what_if(texts, {"c0": value}).after[:, 1], score)


def test_a_template_is_one_concept_that_goes_whole_and_never_quotes_its_entries():
    rng, plain = random.Random(0), noise(160)
    form = "[Ticket #{}] Closed by {} on {} May\n"
    lines = [form.format(rng.randrange(9999), rng.choice(["Ann", "Bo Li"]), rng.randrange(3)) for _ in plain]
    texts = [lines[at] + each if at % 3 == 0 else each for at, each in enumerate(plain)]
    finder = discovered(detector(lambda text: "Closed by" in text), texts)
    assert (finder.descriptions_, finder.ignored_) == (["“Ticket … Closed by … on … May”"], [])
    assert finder.removals_.worth_a_look["c0"].startswith("a stock line")
    assert finder.what_if(texts, {"c0": 0}).inputs == plain
    assert finder.locate(texts[:1])["c0"] == [[(1, len(lines[0]) - 1)]]
    # Ordinary words between the parts are no entries, and stay.
    assert finder.what_if(["Ticket prices rise in May"], {"c0": 0}).inputs == ["prices rise in"]


def test_a_rare_word_that_overrules_is_kept_though_its_removal_changes_nothing():
    topics = ["refund", "card", "loan"]
    texts = [each.replace(" ", f" {topics[at % 3]} ", 1) for at, each in enumerate(noise(300))]
    texts = [each.replace(".", " zebra.", at % 24 == 0) for at, each in enumerate(texts)]

    def model(texts):
        votes = np.array([[3.0 * (topic in each) for topic in topics] + [1] for each in texts])
        votes[:, 0] += [9 * ("zebra" in each) for each in texts]
        return softmax(votes, axis=1)

    table = discovered(model, texts).removals_.set_index("description")
    assert sorted(table.index[:3]) == ["“card”", "“loan”", "“refund”"]
    assert (table.worth_a_look == "").all()  # strength alone does not tell it from a word such as "awful"
    assert table.loc["“zebra”", ["goes_with", "changed", "added"]].tolist() == [0, 0, 1]


def test_a_word_that_supports_its_class_is_not_called_ignored_though_it_never_decides():
    texts = [each.replace(" ", " great ", at % 2 == 0) for at, each in enumerate(noise(160))]
    texts = [each.replace(".", " tasty.", at % 4 == 0) for at, each in enumerate(texts)]

    def model(texts):
        return [0.1 + 0.6 * ("great" in each) + 0.1 * ("tasty" in each) for each in texts]

    finder, blind = discovered(model, texts), discovered(detector(lambda text: "great" in text), texts)
    assert (finder.descriptions_, finder.ignored_) == (["“great”", "“tasty”"], [])
    assert [each.description for each in blind.ignored_] == ["“tasty”"]


def test_nothing_goes_with_the_one_class_of_a_constant_model():
    with pytest.warns(wb.WhyboxWarning, match="No concept"):
        finder = discovered(detector(lambda text: True), [f"{e} Thanks" if e < "M" else e for e in noise(60)])
    assert finder.ignored_ == []


def test_a_rare_line_is_never_quoted_however_often_its_text_is_repeated():
    texts = noise(100) + [f"{each} Refund." for each in noise(20, 1)] + [f"{SECRET}. Refund."] * 20
    finder = discovered(detector(lambda text: "Refund" in text or SECRET in text), texts)
    assert finder.descriptions_ == ["“Refund”"]
    assert "zbigniew" not in repr(finder._fit.found).lower()


@pytest.mark.parametrize("secret", ["ask Zbigniew Nowak", "zb.nowak@mail.org", "card 4711"])
def test_what_identifies_the_writer_of_a_few_texts_is_neither_quoted_nor_kept(secret):
    texts = noise(100) + [f"{each} Refund." for each in noise(20, 1)]
    texts += [each.replace(" ", f" {secret} ", 1) for each in noise(9, 2)]
    finder = discovered(detector(lambda text: "Refund" in text or secret in text), texts)
    assert "“Refund”" in finder.descriptions_
    assert not re.search("zbigniew|nowak|4711", repr(finder._fit.found).lower())


def test_texts_with_nothing_in_common_give_no_concept():
    with pytest.warns(wb.WhyboxWarning, match="No concept"):
        finder = discovered(detector(lambda text: len(text) > 2), ["", *(f"w{at}" for at in range(60))])
    assert finder.transform(["w1"]).shape == (1, 0)


def test_the_queries_keep_to_their_limit(reviews):
    finder = discovered(reviews.models["signature"], reviews.texts, max_queries=600)
    assert finder.record_.queries <= 600 and finder.descriptions_[0] == "“Sent from my phone”"


def test_a_phrase_that_is_dropped_still_holds_its_words(finder):
    concepts = finder._fit.found
    texts = Texts(["Sent from my phone. The food was awful, and the staff were friendly."])
    rest = list(range(1, len(concepts.members)))
    np.testing.assert_array_equal(concepts.keep(rest).read(texts), concepts.read(texts)[:, rest])
    assert "Sent from my phone" in concepts.keep(rest).others


def test_a_line_in_the_middle_of_its_texts_is_one_term_and_has_no_frame():
    texts = [f"{a} Please keep this note. {b}" for a, b in zip(noise(20), noise(20, 1), strict=True)]
    first = terms_of(texts + noise(20, 2))[0]
    assert (first.phrases, len(first.places), first.frame) == ([("please", "keep", "this", "note")], 20, ())


def test_a_term_that_is_much_stronger_than_its_like_stands_alone():
    topics, effects = np.repeat(np.eye(8), 4, axis=0), np.ones((32, 1))
    effects[0] = 2
    groups = sorted(each.tolist() for each in groups_of(topics, effects, np.zeros(32, bool)))
    assert groups[:3] == [[0], [1, 2, 3], [4, 5, 6, 7]]


def test_terms_are_grouped_only_if_meaning_and_effect_both_agree():
    topics = np.repeat(np.eye(8), 4, axis=0) + np.random.default_rng(0).normal(0, 0.02, (32, 8))
    effects = np.tile([[1.0], [1.1], [-1.0], [-0.9]], (8, 1))
    groups = groups_of(topics, effects, np.zeros(32, bool))
    assert sorted(each.tolist() for each in groups) == np.arange(32).reshape(16, 2).tolist()
    np.testing.assert_allclose(agreement(np.array([[3.0, 0], [1, 0], [0, 3]]))[0], [1, 0.6, 0], atol=0.01)
