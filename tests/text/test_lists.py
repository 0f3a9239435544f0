"""A list of words is read as a reader would, and its edits touch no other word."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

import whybox as wb
from whybox.domains.table.rules.files import read_toml, write_toml
from whybox.domains.text import Texts
from whybox.domains.text.phrases.listing import listed_phrases

FILLERS = ["The soup was warm.", "We sat by the door.", "It rained all day.", "I paid by card."]


def edited(text, lists, wanted, texts=()):
    phrases = listed_phrases([wb.Concept(words=each) for each in lists], texts)
    return phrases.edit(Texts([text]), phrases.read(Texts([text])), np.array([wanted])).strings[0]


def fit(model, inputs, concepts):
    return wb.ConceptSCM(model, n_bootstraps=3, random_state=0).fit(inputs, concepts)


def detector(word):
    return lambda texts: np.array([0.9 if word in each else 0.1 for each in texts])


@pytest.mark.parametrize(
    ("words", "marked"),
    [
        (["brûlé"], unicodedata.normalize("NFD", "Le café était [BRÛLÉ], pas brulé.")),
        ([unicodedata.normalize("NFD", "ガス")], "[ガス]と[ｶﾞｽ]とカス"),
        (["strasse", "istanbul", "rude"], "[Straße], [İstanbul], [ＲＵＤＥ], [ru\xadde], prude"),
        (["top-up"], "[Top up], [top‑up], top. Up, top, up"),
        (["money back"], "[money\r\nback], [money <b>back]</b>, money\n\nback"),
        (["he", "can", "hôtel"], "[He]’s in l'[hôtel], but can't"),
        (["don't"], "I [don’t]"),
        (["c++", "$", "no, thanks"], "[C++] or C, for [$]5? [No, thanks]. No thanks"),
        (["👍", ":)"], "[👍🏽][👍] 👎 [:)]"),
        (["太慢"], "服务[太慢]了，太，慢"),
        (["ทำ"], "[ทำ]งาน"),
    ],
)
def test_words_match_in_any_of_their_forms(words, marked):
    text = marked.replace("[", "").replace("]", "")
    [spans] = listed_phrases([wb.Concept(words=words)], []).locate(Texts([text]), None, 0)
    assert [text[start:end] for start, end in spans] == [e.split("]")[0] for e in marked.split("[")[1:]]


@pytest.mark.parametrize(
    ("text", "words", "left"),
    [
        ("The film is not good.", ["not"], "The film is good."),
        ("It was an awful film, a very old one.", ["awful", "very"], "It was a film, an old one."),
        ("Bad!Never again!", ["!"], "Bad Never again"),
        ("Voy a comer ahora.", ["comer"], "Voy a ahora."),
        ("His brilliant voice, and the waiter's.", ["his", "waiter"], "brilliant voice, and the."),
        ("Cold, rude, and (really) slow, rude!", ["rude", "really"], "Cold, and slow!"),
        ("Rude. Rude. We left.\nRude\nBye. Rude", ["rude"], "We left.\n\nBye."),
        ("It was good, but never again.", ["never again"], "It was good, but."),
        ('A "rude host" and a <i>rude</i> top-up', ["rude", "top"], 'A "host" and a <i></i> up'),
        ("服务太慢了。太慢。好。😡", ["太慢", "😡"], "服务了。好。"),
    ],
)
def test_a_removal_takes_the_listed_words_and_no_others(text, words, left):
    assert edited(text, [words], [0]) == left


@pytest.mark.parametrize(
    ("use", "words", "expected"),
    [
        ("The tea was not warm.", "not", "We came. The soup was not warm."),
        ("Sadly we left. It rained.", "sadly", "Sadly We came. The soup was warm."),
        ("We sat. We left, anyway, by car.", "c++", "c++ We came. The soup was warm."),
        ("We sat. We left anyway.", "anyway", "We came. The soup was warm. anyway"),
        ("We sat. We left.\n--\nBest wishes", "best wishes", "We came. The soup was warm.\n--\nBest wishes"),
        ("We sat. Never again. We left.", "never again", "We came. Never again. The soup was warm."),
        # The texts have not had it before "warm", so it does not part "was warm".
        ("We sat. He was rude to us and left.", "rude", "We came. rude The soup was warm."),
    ],
)
def test_an_addition_brings_only_its_words_and_stands_where_they_do(use, words, expected):
    texts = [
        use.replace("We sat", f"We {at}").replace("tea", f"t{at}").replace("It", f"I{at}") for at in range(9)
    ]
    assert edited("We came. The soup was warm.", [[words]], [1], texts) == expected


def test_one_list_takes_the_places_of_another():
    lists = [["he", "his"], ["she", "her"]]
    assert edited("He's lost his hat, he says.", lists, [0, 1]) == "She's lost her hat, she says."


def test_an_addition_never_parts_the_words_of_another_list():
    texts = [f"Day {at}: money not back." for at in range(5)]
    assert edited("My money back.", [["not"]], [1], texts) == "My money not back."
    assert "money back" in edited("My money back.", [["not"], ["money back"]], [1, 1], texts)


def test_a_model_that_reads_only_the_start_has_its_whole_effect_and_a_blind_one_none():
    rng = np.random.default_rng(0)
    texts = [
        " ".join(
            ["A rude, brilliant host."] * (at % 4 == 0) + list(rng.choice(FILLERS, 3 if at % 4 == 0 else 40))
        )
        for at in range(40)
    ]
    for model, effect in ((lambda X: detector("rude")([e[:60] for e in X]), 0.8), (detector("brilliant"), 0)):
        found = fit(model, texts, {"rude": ["rude"]}).effects(texts).query("`class` == 1")
        np.testing.assert_allclose(found[["effect", "lower", "upper"]], effect, atol=1e-6)


def test_a_removal_is_no_reason_if_that_of_other_words_does_as_much():
    texts = [f"{FILLERS[at % 4][:-1]} {'rudely' if at % 2 else 'twice'} {at}" for at in range(80)]

    def by_length(batch):
        return np.array([0.9 if len(each.split()) > 5 else 0.1 for each in batch])

    for model, reasons in ((by_length, []), (detector("rudely"), ["rude"])):
        case = fit(model, texts, {"rude": ["rudely"]}).explain(["The soup was warm rudely today"])[0]
        assert [each.concept for each in case.reasons] == reasons
        assert ("so does the same edit in the wrong place" in case.sentence) == (not reasons)
        [control] = np.flatnonzero(case.edits.to_frame().kind == "control")[:1]
        assert "rudely" in case.edits.inputs[control] and len(case.edits.inputs[control].split()) == 5


def test_lists_may_share_words_and_unless_says_where_they_do_not_count():
    concepts = {"not": wb.Concept(words=["not"], unless=["not only"]), "only": ["only"], "both": ["not only"]}
    scm = fit(detector("not"), ["It is not good.", "It is not only good.", "It is."] * 30, concepts)
    assert scm.transform(["It is not only good.", "It is not."]).to_numpy().tolist() == [[0, 1, 1], [1, 0, 0]]
    with pytest.raises(wb.WhyboxError, match="words beside unless"):
        wb.Concept(unless=["not only"])


def test_discovered_phrases_are_read_alike_from_their_file(tmp_path):
    rng, stock = (
        np.random.default_rng(0),
        [a + b for a in "bdfklmnprst" for b in ("amp", "elk", "irn", "ost")],
    )
    plants = ["top-up", "top", "it's", "手机", ""]
    notes = [
        " ".join([*rng.choice(stock, 3), plants[at % 5], *rng.choice(stock, 3)]) + "." for at in range(150)
    ]
    table = pd.DataFrame({"note": notes, "amount": np.arange(150) % 7})

    def model(rows):
        found = [rows["note"].str.contains(each) for each in ("top-up", "top ", "it's", "手机")]
        return (0.4 + np.dot([0.5, -0.35, 0.3, 0.2], found)).astype(float).clip(max=1)

    encoder = HashingVectorizer(n_features=256).transform
    finder = wb.ConceptDiscovery(model, encoder=encoder, verbose=False, random_state=0).fit(table)
    write_toml(tmp_path / "c.toml", finder.rules_)
    concepts = read_toml(tmp_path / "c.toml")[0]
    assert "top-up" in str(concepts) and any(each.unless for each in concepts.values())
    assert fit(model, table, concepts).transform(table).equals(finder.transform(table))


def test_a_table_of_texts_alone_takes_a_list():
    table = pd.DataFrame({"text": [f"{FILLERS[at % 4]} {'Rude' * (at % 2)} {at}." for at in range(40)]})
    scm = fit(
        lambda rows: detector("Rude")(rows["text"]), table, {"r": wb.Concept(words=["rude"], change=["text"])}
    )
    np.testing.assert_allclose(scm.what_if(table[:4], {"r": 1}).after[:, 1], 0.9)
    assert not wb.audit(scm, table).failed
