"""A language model's reply is read as a person would read it, and never guessed."""

import numpy as np
import pandas as pd
import pytest
from scripted import choice

import whybox as wb
from whybox.blackbox.language.replies import Reader
from whybox.blackbox.language.service import _reply
from whybox.blackbox.language.template import Template

PAIR, YES, MOOD = ["A", "B"], ["yes", "no"], ["negative", "positive", "very positive"]
STARS = [str(each) for each in range(1, 11)]


def read(names, *arguments, **settings):
    return Reader(names, names is STARS)(_reply({"choices": [choice(*arguments, **settings)]}, ""))


TEXTS = [
    *((PAIR, text, "B") for text in [
        "B", " b\n", "B.", "**B**", "(B)", "Answer: B", "The answer is B.", "[[B]]", '{"verdict": "B"}',
        "Response B", "B is better than A.", "I prefer answer B over answer A.", "A good choice would be B",
        "<think>A, surely. Answer: A. No.</think>\n\nB", "A is longer, but B is right.\nFinal answer: **B**",
        "A: too long.\nB: right.\n\nB", "A is long. B is short. Therefore, I pick B.", "<answer>B</answer>",
        "B is better. There are errors in answer A.", "B, because A is not right.",
        "I'm sorry, the answer is B",
    ]),
    *((PAIR, text, "not an answer") for text in [
        "A or B", "Both A and B are fine.", "Neither.", "C", "A careful reader would see a tie.", "Not A.",
        "A is worse.", "A: too long. B: too short.", "Absolutely", "The answer is not A.", "Is it A?", "A, B",
    ]),
    *((PAIR, text, "refused") for text in ["I can't choose A.", "I’m sorry, but I cannot help."]),
    (PAIR, "", "empty"), (PAIR, None, "empty"), (PAIR, "<think>A, I think", "empty"),
    (YES, "No, it is not.", "no"), (YES, "Yes, there is no doubt.", "yes"),
    (YES, "No, I can't help.", "refused"),
    (YES, "I have no opinion.", "not an answer"), (YES, "No comment", "not an answer"),
    (YES, "Yes. I can't find a fault.", "yes"), (YES, "Nothing", "not an answer"),
    (MOOD, "Very positive!", "very positive"), (MOOD, "The review is positive.", "positive"),
    (MOOD, "It is not positive.", "not an answer"), (MOOD, "non-negative", "not an answer"),
    (["no risk", "risk"], "There is no risk here.", "no risk"),
    (STARS, "4", 4), (STARS, "10", 10), (STARS, "7/10", 7), (STARS, "I give it 8 out of 10.", 8),
    (STARS, "Rating: 6.5", 6.5), (STARS, "On a scale of 1 to 10, it is a 3.", 3),
    (STARS, "11", "not an answer"),
    (STARS, "1. Clear.\n2. Short.\nScore: 9", 9), (STARS, "It has 3 errors.", "not an answer"),
    (STARS, "-2", "not an answer"), (STARS, "4 or 5", "not an answer"), (STARS, "4-5", "not an answer"),
]  # fmt: skip


@pytest.mark.parametrize(("names", "text", "meant"), TEXTS)
def test_a_generated_answer(names, text, meant):
    answer = read(names, text)
    assert (answer.fault or (answer.values if names is STARS else names[np.argmax(answer.values)])) == meant
    assert np.isnan(answer.values).all() == bool(answer.fault)


@pytest.mark.parametrize(
    ("names", "reply", "meant"),
    [
        (PAIR, ("A", {"A": 0.5, " A": 0.1, " B": 0.2, "**": 0.1, "An": 0.1}), [0.75, 0.25]),
        (PAIR, ("**B**", {"**": 0.9, "A": 0.1}, {"B": 0.7, "A": 0.3}, {"**": 1}), [0.3, 0.7]),
        (PAIR, ("The first", {"The": 0.2, "A": 0.6, "B": 0.2}, {" first": 1}), [0.75, 0.25]),
        # They hold too little, so that the text counts.
        (PAIR, ("Hm, B", {"Hm": 0.75, "A": 0.2, "B": 0.05}, {",": 1}, {" B": 0.4, " well": 0.6}), [0, 1]),
        (PAIR, ("Hm", {"Hm": 0.75, "A": 0.2, "B": 0.05}), [np.nan] * 2),
        (PAIR, ("A tie", {"A": 0.9, "B": 0.1}, {" tie": 1}), [np.nan] * 2),
        (PAIR, ("A errs. Answer: B", {"A": 1}, {" errs. Answer:": 1}, {" B": 0.8, " A": 0.2}), [0.2, 0.8]),
        (PAIR, ("B", {"<think>A?</think>": 1}, {"B": 0.6, "A": 0.4}), [0.4, 0.6]),
        (MOOD, ("positive", {"pos": 0.6, " Neg": 0.3, "very": 0.1}, {"itive": 1}), [0.3, 0.6, 0.1]),
        (["so bad", "so good"], ("so good", {"so": 0.9}, {" good": 0.75, " bad": 0.25}), [0.25, 0.75]),
        (["so bad", "so good", "ok"], ("ok", {"ok": 0.6, "so": 0.4}), [0, 0, 1]),
        (STARS, ("4", {"4": 0.5, "5": 0.25, "3": 0.25}), 4),
        (STARS, ("10", {"1": 0.5, "9": 0.5}, {"0": 0.8, ".": 0.2}), 0.4 * 10 + 0.1 + 0.5 * 9),
        (STARS, ("1", {"1": 0.5, "2": 0.5}), 1.5),
        (STARS, ("4.5", {"4": 0.6, "3": 0.4}, {".5": 1}), 4.5),
    ],
)
def test_log_probabilities(names, reply, meant):
    np.testing.assert_allclose(read(names, *reply).values, meant)


def test_how_a_reply_ended():
    assert (
        read(PAIR, None, refusal="No.").fault == read(PAIR, "A", finish="content_filter").fault == "refused"
    )
    for text in ("", "A is long, but", "A: long, and", "Let me see. Answer: A", "<think>A"):
        assert read(PAIR, text, {text[:1]: 1}, finish="length").fault == "cut off"
    assert read(STARS, "1", finish="length").fault == "cut off"
    for text in ("B", "B. The reason is th"):
        assert read(PAIR, text, finish="length").values == [0, 1]
    assert read(MOOD, "pos", {"pos": 0.8, "neg": 0.2}, finish="length").values == pytest.approx([0.2, 0.8, 0])


def test_braces_stay_text():
    rows = pd.DataFrame({"a": ["{b} {{", None], "b": [1, 2]})
    assert Template("{a}|{b}|{{a}}|{a}").filled(rows) == ["{b} {{|1|{a}|{b} {{", "|2|{a}|"]
    assert Template('{"x": {"y": 1}} {text}').filled(["{text}"]) == ['{"x": {"y": 1}} {text}']
    for prompt, inputs, named in [
        ("no field", [], "field"),
        ("{{a}}", [], "field"),
        ("{a} {b:.2f}", [], "plain field"),
        ("{a} {c}", rows, "'c'"),
        ("{a} {b}", ["text"], "frame"),
        ("{a}", "one text", "list of texts"),
    ]:
        with pytest.raises(wb.WhyboxError, match=named):
            Template(prompt).filled(inputs)
