"""A function as the editor of texts, and the checks on its edits."""

import numpy as np
import pytest
from scipy.special import expit
from scm.tickets import (
    DEMANDS,
    NEW,
    TONES,
    WORDS,
    X,
    fit,
    reloaded,
    triage,
    urgency,
)

import whybox as wb
from whybox.domains.text import Texts
from whybox.domains.text.checks import strayed

LISTS = {
    "refund": ["I want a refund", "give me my money back"],
    "angry": ["I am furious", "this is a disgrace"],
}


def careful(texts, concept, value):
    if concept == "refund":
        return [
            text + DEMANDS[1] if value else text.replace(DEMANDS[1], "").replace(DEMANDS[2], "")
            for text in texts
        ]
    old, new = TONES[1 - value], TONES[value]
    return [text.replace(old[0], new[0]).replace(old[1], new[1]) for text in texts]


def test_a_rewriter_is_asked_in_batches_and_once_for_each_request(tmp_path):
    calls = []

    def editor(texts, concept, value):
        calls.append([(text, concept, value) for text in texts])
        return careful(texts, concept, value)

    scm = fit(urgency, X.note[:60], LISTS, editor=editor).rename({"angry": "cross"})
    answer = scm.what_if(NEW.note, {"refund": 0, "cross": 1})
    assert answer.inputs.tolist() == careful(careful(NEW.note, "refund", 0), "angry", 1)
    np.testing.assert_allclose(answer.after[:, 1], expit(-0.5))
    figures = wb.audit(scm, NEW.note).figures
    assert figures["achieved"] == figures["others_kept"] == 1 and figures["strayed"] < 0.25
    requests = [each for call in calls for each in call]
    assert len(set(requests)) == len(requests) > 10 * len(calls)
    for given, where in ((careful, "black box"), (None, "surrogate")):
        again = reloaded(scm, tmp_path, urgency, editor=given)
        assert again.what_if(NEW.note, {"cross": 0}).measured_on == where


@pytest.mark.parametrize(
    ("editor", "code"),
    [
        (
            lambda texts, name, value: texts if name == "angry" else careful(texts, name, value),
            "edits-missed",
        ),
        (lambda texts, *asked: [each + " No" * 20 for each in careful(texts, *asked)], "edits-stray"),
        (lambda texts, *asked: careful(careful(texts, "angry", 1), *asked), "edits-change-others"),
    ],
)
def test_each_fault_of_a_rewriter_has_its_own_finding(editor, code):
    audit = wb.audit(fit(urgency, X.note[:60], LISTS, editor=editor), NEW.note)
    assert {each.code for each in audit.findings if each.code.startswith("edits-")} == {code}


@pytest.mark.parametrize(
    "answer", [lambda texts: "Sure!", lambda texts: texts[1:], lambda texts: [None] * len(texts), lambda: 0]
)
def test_what_a_rewriter_returns_is_checked(answer):
    with pytest.raises(wb.WhyboxError, match=r"editor.* when setting 'refund' to \d"):
        fit(urgency, X.note[:60], WORDS, editor=lambda texts, *_: answer(texts))


def test_in_a_table_a_rewriter_gets_the_text_and_leaves_the_rules_alone():
    scm = fit(triage, X[:60], WORDS | {"large": "amount > 60"}, editor=careful)
    edited = scm.what_if(NEW, {"refund": 0, "large": 1}).inputs
    assert edited.note.tolist() == careful(NEW.note, "refund", 0) and (edited.amount > 60).all()


def test_straying_counts_only_the_words_outside_the_concept():
    real, edited = (
        Texts(["Bad soup. We sat down."] * 2),
        Texts(["Fine fish. We sat down.", "Fine fish. We sat up."]),
    )
    np.testing.assert_allclose(strayed(real, edited, [[(0, 8)]] * 2, [[(0, 9)]] * 2), [0, 2 / 6])
