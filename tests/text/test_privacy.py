"""An edit lends no words that are particular to another person's text, in new runs and in stored ones."""

import re

import numpy as np
import pandas as pd
import pytest
from text import stored

import whybox as wb
from whybox.domains.text.privacy import Commonplace

SHARED = ["the waiter was rude to me", "Our bill was wrong", "the rose was late", "write to me at home"]


@pytest.mark.parametrize(
    ("clause", "part"),
    [
        ("Our bill was wrong", "Our bill was wrong"),
        ("the waiter was rude to Rose", "the waiter was rude"),
        ("Maria was rude to me", "rude to me"),
        ("the waiter was rude to zbigniew", "the waiter was rude"),
        ("Our bill 4711 was wrong", "Our bill"),
        ("write to me at rose@home.org", "write to me"),
        ("Zbigniew", ""),
    ],
)
def test_a_clause_lends_only_what_many_texts_share(clause, part):
    texts = [f"{each} {at}" for at in range(30) for each in SHARED]
    texts += [f"{clause} {at}" for at in range(1 if "zbig" in clause else 6)]
    assert Commonplace(texts).part_of(clause) == part


def test_two_uncommon_words_that_only_one_text_joins_are_not_lent():
    texts = [f"we had {word} soup {at}" for at in range(6) for word in ("kidney", "stone", "cold")]
    assert Commonplace([*texts, "we had kidney stone"]).part_of("we had kidney stone") == "we had kidney"


def test_nouns_with_capitals_are_lent_where_the_language_writes_them_so():
    texts = [f"Der Kellner war unhöflich zu Gast{at}" for at in range(20)]
    assert Commonplace(texts).part_of(texts[0]) == "Der Kellner war unhöflich zu"


@pytest.mark.parametrize("concepts", [{"rude": ["rude"]}, stored.LABELS], ids=["list", "labels"])
def test_an_explanation_and_a_report_on_other_texts_quote_no_name_of_the_fit(concepts):
    scm = wb.ConceptSCM(
        stored.model, encoder=stored.encoder, editor="builtin", n_bootstraps=3, random_state=0
    )
    scm.fit(stored.TEXTS, concepts)
    others = [re.sub(r" to Jane Doe\d+| Table \d+\.", "", each) for each in stored.TEXTS[:30]]
    answer = scm.what_if(others, {"rude": 1})
    assert all("rude" in each for each in answer.inputs)
    said = scm.explain(others).to_json() + wb.report(scm, others).to_html() + "".join(answer.edits.inputs)
    assert not re.search(r"Jane|Doe\d|Table \d", said)


def test_a_value_that_no_shared_clause_states_is_warned_of():
    texts = [f"We sat outside. {f'Grr{at} 404. ' * (at % 2)}" for at in range(80)]
    labels = pd.DataFrame({"cross": np.arange(80) % 2})
    scm = wb.ConceptSCM(
        lambda X: [0.1 + 0.8 * ("G" in e) for e in X], encoder=stored.encoder, editor="builtin"
    )
    with pytest.warns(wb.WhyboxWarning, match="No edit can set 'cross' to 1"):
        answer = (
            scm.set_params(n_bootstraps=3, random_state=0).fit(texts, labels).what_if(texts[:1], {"cross": 1})
        )
    assert answer.inputs == texts[:1] and not answer.achieved[0]


def opened(name, folder=stored.FOLDER, **more):
    return wb.load(folder / f"{name}.whybox", stored.model, encoder=stored.encoder, **more)


@pytest.mark.parametrize("name", ["lists", "clauses", "table"])
def test_a_stored_run_answers_by_todays_edits(name, tmp_path):
    wb.save(opened(name), tmp_path / f"{name}.whybox")
    inputs = stored.TABLE if name == "table" else stored.TEXTS
    for scm in (opened(name), opened(name, tmp_path)):
        assert scm.transform(inputs)["negated"].tolist() == ["not" in each.split() for each in stored.TEXTS]
        asked = [{"negated": 0}, {"negated": 1}] + [{"rude": 1}] * (name != "lists")
        edits = (scm.what_if(inputs[1:3], each).inputs for each in asked)
        gone, come, *rude = (list(each["note"] if name == "table" else each) for each in edits)
        assert gone[1] == "I paid by card, and the film is good. Table 2."
        assert sorted(come[0].split()) == sorted(["not", *stored.TEXTS[1].split()])
        assert all(each[0] == f"The waiter was rude. {stored.TEXTS[1]}" for each in rude)


def test_a_stored_run_keeps_its_rewriter():
    scm = opened("rewritten", editor=stored.rewrite)
    for change in ({"negated": 1}, {"rude": 1}):
        assert scm.what_if(stored.TEXTS[1:2], change).inputs == [f"{stored.TEXTS[1]} Rewritten."]


@pytest.mark.parametrize(("name", "inputs"), [("phrases", stored.TEXTS), ("table-phrases", stored.TABLE)])
def test_a_stored_discovery_reads_and_edits_its_phrases(name, inputs):
    finder = opened(name)
    assert finder.transform(inputs)["c0"].tolist() == stored.LABELS.rude.tolist()
    moves = [finder.what_if(inputs, {"c0": value}).after[:, 1] for value in (0, 1)]
    assert (moves[0] <= 0.5).all() and (moves[1] > 0.7).all()
