"""A table with a text column, whose concepts live in either."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scm.tickets import (
    LABELS,
    NEW,
    NEW_LABELS,
    WORDS,
    X,
    encoder,
    fit,
    has,
    reloaded,
    triage,
    urgency,
)

import whybox as wb
from whybox.domains.table.prose import prose_columns


@pytest.fixture(scope="module")
def table():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("whybox.supervised.ensemble.STEPS", 20)
        free = wb.Constraints(may_change=["amount", "note"])
        return fit(triage, X, [{"large": "amount > 60"} | WORDS, LABELS], constraints=free, encoder=encoder)


def test_each_concept_of_a_table_is_edited_where_it_lives(table):
    places = table.locate(NEW)
    assert places["large"] == ["amount"] and places["vip"] == ["spend"] and places["angry"] == ["note"]
    assert [bool(each) for each in places["refund"].spans] == has(NEW.note, *WORDS["refund"]).tolist()
    for name, column in {"large": "amount", "refund": "note", "angry": "note", "vip": "spend"}.items():
        edited = table.what_if(NEW, {name: 1}).inputs
        assert edited.dtypes.equals(NEW.dtypes) and NEW.columns[(edited != NEW).any()].tolist() == [column]
    answer = table.what_if(NEW, {"large": 1, "refund": 1, "angry": 0})
    np.testing.assert_allclose([answer.after[:, 1], triage(answer.inputs)], expit(1.0), atol=1e-6)


def test_a_table_with_text_is_audited_advises_and_comes_back(table, tmp_path):
    rows = NEW.assign(note=NEW.note.mask(NEW.index == 1003))
    assert not wb.audit(table, rows, concepts=NEW_LABELS).failed
    assert table.what_if(rows, {"refund": 0}).inputs.note.isna().tolist() == rows.note.isna().tolist()
    assert set(table.recourse(rows[:9], to=0).to_frame().column) == {"amount"}
    again = reloaded(table, tmp_path, triage, encoder=encoder)
    assert again.explain(rows[:9]).to_json() == table.explain(rows[:9]).to_json()


def test_a_sentence_quotes_the_words_that_an_edit_changes_in_a_cell(table):
    row = NEW[has(NEW.note, "want a refund")][:1]
    assert "ithout refund (dropping “refund”)" in str(table.explain(row, immutable=[])[0])


def test_notes_that_repeat_are_edited_as_text_and_never_advised_on():
    rows = pd.concat([X[["note"]][:50]] * 3, ignore_index=True)
    scm = fit(
        lambda batch: urgency(batch["note"]), rows, WORDS, constraints=wb.Constraints(may_change=["note"])
    )
    assert not has(scm.what_if(rows[:20], {"refund": 0}).inputs.note, *WORDS["refund"]).any()
    with pytest.raises(wb.WhyboxError, match="none is free"):
        scm.recourse(rows[:20], to=0)


def test_names_paths_and_categories_are_not_prose():
    numbers = np.arange(len(X))
    frame = pd.DataFrame(
        {
            "name": [f"Ann B. Smith{each}" for each in numbers],
            "path": [f"/data/in/year/part/{each}/a.png" for each in numbers],
            "office": [f"Office of the Deputy Director {each % 40}" for each in numbers],
            "firm": [f"Acme Lamps {each % 40} Inc." for each in numbers],
            "note": X.note.to_numpy(),
            "chinese": [f"我想退款，订单{each}还没有到。" for each in numbers],
        }
    )
    assert prose_columns(frame) == ["note", "chinese"]


def test_discovery_in_a_table_with_text_gives_rules_and_phrases(tmp_path):
    finder = wb.ConceptDiscovery(triage, encoder=encoder, max_queries=4000, verbose=False, random_state=0)
    finder.fit(X)
    rules, words = (
        " ".join(str(getattr(e, part)) for e in finder.rules_.values()) for part in ("levels", "words")
    )
    assert (
        "amount" in rules
        and "spend" not in rules
        and "note" not in rules
        and "refund" in words
        and "furious" in words
    )
    assert reloaded(finder, tmp_path, triage).explain(NEW[:9]).to_json() == finder.explain(NEW[:9]).to_json()
    assert fit(triage, X[:60], finder, graph=[]).transform(NEW).equals(finder.transform(NEW))
