"""Texts are cut at exact offsets, and all outside an edit stays to the character."""

import numpy as np
import pandas as pd
import pytest

import whybox as wb
from whybox.domains.text import Text
from whybox.domains.text.differences import replacements
from whybox.domains.text.domain import MOST_CHARACTERS
from whybox.domains.text.phrasing import predicated, shortenings
from whybox.domains.text.pieces import TAG, clauses, words
from whybox.domains.text.splicing import added, deleted, joined, replaced
from whybox.results.sentences import in_words


def cut(text, how=clauses):
    return [text[start:end] for start, end in how(text)]


@pytest.mark.parametrize(
    "marked",
    [
        "[The soup was cold], but [our waiter was kind].",
        "[My wife and I ate fish and chips].",
        "[Great food], [slow service]!",
        "[It was hot] but [food and service were good].",
        "[Food, service, and decor were fine]. [Dr. Li paid $4.50]",
        "<p>[A <b>nice</b> room]</p><p>[No view] 😞</p>\r\n",
        "[菜很好吃]，[服务太慢了]。",
        "[Das Essen war gut]. [Wir kommen wieder]!",
        "",
        " \n🙂 ... ",
    ],
)
def test_clauses_lie_where_a_reader_would_mark_them(marked):
    text = marked.replace("[", "").replace("]", "")
    assert cut(text) == [part.split("]")[0] for part in marked.split("[")[1:]]


def test_words_skip_markup_and_count_each_sign_of_a_script_without_spaces():
    assert cut("<a href='x'>It's</a> café&nbsp;3.5 好吃 नमस्ते", words) == [
        "It's",
        "café",
        "3.5",
        "好",
        "吃",
        "नमस्ते",
    ]


@pytest.mark.parametrize(
    ("text", "place", "left"),
    [
        ("The soup was cold, but our waiter was kind.", 0, "Our waiter was kind."),
        ("The soup was cold, but our waiter was kind.", 1, "The soup was cold."),
        ("Nice room. But it was loud! We left.", 1, "Nice room. We left."),
        ("Nice room.\r\nCold soup.\r\nWe left.", 1, "Nice room.\r\n\r\nWe left."),
        ("<b>Nice room. Cold</b> soup. We left.", 1, "<b>Nice room. </b>We left."),
        ("Nice room. Cold soup.Thanks!", 1, "Nice room. Thanks!"),
        ("Nice room 😍 but the soup was cold.", 1, "Nice room 😍."),
        ("菜很好吃，服务太慢了。", 1, "菜很好吃。"),
    ],
)
def test_a_deleted_clause_takes_only_its_joint_along(text, place, left):
    assert deleted(text, [clauses(text)[place]]) == left


def test_a_new_clause_is_written_as_its_place_demands():
    assert replaced("Cold soup, slow staff!", {(0, 9): "the tea was hot"}) == "The tea was hot, slow staff!"
    assert added("<p>Nice room</p>\n", "it was loud") == "<p>Nice room. It was loud.</p>\n"
    assert [added(text, "it was loud") for text in ("", "🙂")] == ["It was loud.", "It was loud. 🙂"]
    assert added("菜很好吃。", "服务太慢了") == "菜很好吃。服务太慢了。"
    assert joined("the tea was hot", "it was loud", opposed=True) == "the tea was hot, but it was loud"
    assert joined("der Tee war heiß", "es war laut", opposed=True) == "der Tee war heiß, es war laut"


PARTS = [
    "the soup was cold",
    "we left",
    "Great view",
    "it's 3.5 km",
    "服务太慢了",
    "très bon café",
    "see <i>this one</i>",
]
GAPS = [
    ". ",
    "! ",
    ", but ",
    " and ",
    "\r\n",
    ".\n\n",
    " 👍🏽 ",
    "<br>",
    "</p><p>",
    "; ",
    "…",
    ".\t",
    " &amp; ",
    "。",
]


def test_edits_of_random_texts_keep_markup_emoji_line_ends_and_the_other_clauses():
    rng = np.random.default_rng(0)
    for _ in range(400):
        text = "".join(rng.choice(PARTS) + rng.choice(GAPS) for _ in range(rng.integers(1, 6)))
        spans = clauses(text)
        start, end = spans[at := rng.integers(len(spans))]
        swapped, gone = replaced(text, {(start, end): "x y"}), deleted(text, [(start, end)])
        assert swapped.startswith(text[:start]) and swapped.endswith(text[end:])
        outside = text[:start] + text[end:]
        for sign in ("\r", "\n", "👍🏽", "<br>", "<p>", "</p>", "&amp;"):
            assert gone.count(sign) == outside.count(sign), (text, gone)
        assert gone.count("<i>") == gone.count("</i>"), (text, gone)
        assert all(each[1:] in gone for each in np.delete(cut(text), at)), (text, gone)
        longer = added(text, "x y")
        assert longer.startswith(text[: spans[-1][1]]) and TAG.findall(longer) == TAG.findall(text)


@pytest.mark.parametrize(
    ("clause", "some", "never"),
    [
        ("The food and service were great", ["The food was great", "The service was great"], ["The food"]),
        ("The chips and dip were good", ["The chips were good"], []),
        ("Very good food and service", ["Very good food", "Very good service"], []),
        ("we had soup, fish and tea", ["we had soup and fish", "we had soup and tea"], []),
        ("It was lovely, despite the noise", ["It was lovely"], ["the noise"]),
        ("we got a table with no view", [], ["we got a table"]),
        ("it was good (hot, fresh)", [], ["it was good (hot"]),
        ("it was <b>hot and fresh</b> too", [], ["it was <b>hot"]),
        ("We said how poor the food and wine was", [], ["wine was", "We said how poor the food"]),
        ("The worst food and service we have had", [], ["The worst food has had", "service we have had"]),
    ],
)
def test_a_shortened_clause_is_still_a_sentence(clause, some, never):
    found = {each.rest for each in shortenings(clause)}
    assert found >= set(some) and found.isdisjoint(never)


def test_only_a_plain_subject_takes_a_new_predicate():
    assert predicated("The mashed potatoes were cold") == ("The mashed potatoes", "were", "cold")
    assert not any(
        map(predicated, ["Cold soup", "We waited an hour", "The soup and bread were cold", "It was"])
    )


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("The soup was warm today.", "The soup was not warm today.", "adding “not” before “warm”"),
        ("We left. It rained hard.", "Sadly We left. It rained hard.", "adding “Sadly” before “We”"),
        (
            "We sat. The tea was hot.",
            "We sat. The host ran. The tea was hot.",
            "adding “The host ran.” before “The”",
        ),
        ("We sat. The host ran. The tea was hot.", "We sat. The tea was hot.", "dropping “The host ran.”"),
        ("It is not hot, and not dear.", "It is hot, and not dear.", "dropping “not” before “hot”"),
        ("The soup was warm.", "The soup was warm. We left.", "adding “We left.” at the end"),
        ("The soup was warm.", "The soup was cold.", "“cold” for “warm”"),
    ],
)
def test_an_edit_is_told_by_its_own_words_and_their_place(old, new, said):
    assert in_words(replacements(old, new)) == said


def test_texts_come_back_in_their_own_type_and_a_missing_one_is_empty():
    series = pd.Series(["a b", None], ["x", "y"], name="note")
    edited = Text().open(series).edited(["c", "d"]).for_user()
    assert Text().open(series).strings == ["a b", ""]
    assert (edited.to_dict(), edited.name) == ({"x": "c", "y": "d"}, "note")
    assert Text().open(np.array(["a"])).edited(["longer"]).for_user().tolist() == ["longer"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("a" * (MOST_CHARACTERS + 1), "Text 'y' is too long"), (3, "string as text 'y'")],
    ids=["long", "number"],
)
def test_a_text_that_cannot_be_read_is_refused_by_name(cell, message):
    with pytest.raises(wb.WhyboxError, match=message):
        Text().open(pd.Series(["fine", cell], ["x", "y"]))
