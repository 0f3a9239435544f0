"""Named concepts in texts."""

import numpy as np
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
    urgency,
)
from sklearn.base import clone

import whybox as wb
from whybox.domains.table.rules.files import read_toml, write_toml


@pytest.fixture(scope="module")
def texts():
    return fit(urgency, X.note, [WORDS, LABELS[["angry"]]], encoder=encoder)


def test_word_lists_and_labels_are_read_located_and_edited_on_the_model(texts):
    shown = texts.transform(NEW.note)
    assert shown.refund.tolist() == has(NEW.note, *WORDS["refund"]).tolist()
    assert shown.angry.equals(NEW_LABELS.angry) and not texts.graph_.has_edge("refund", "angry")
    spans = texts.locate(NEW.note)["refund"]
    located = [" ".join(text[a:b] for a, b in own) for text, own in zip(NEW.note, spans, strict=True)]
    assert has(located, *WORDS["refund"]).tolist() == shown.refund.tolist()
    assert not has(located, "order", "parcel", "furious", "thanks").any()
    answer = texts.what_if(NEW.note, {"refund": 0, "angry": 0})
    assert answer.measured_on == "black box" and answer.inputs.index.equals(NEW.index)
    np.testing.assert_allclose([answer.after[:, 1], urgency(answer.inputs)], expit(-2), atol=1e-6)
    assert all(new.startswith(old.split(".")[0]) for old, new in zip(NEW.note, answer.inputs, strict=True))
    effects = texts.effects(NEW.note, "log-odds").query("`class` == 1 and kind == 'total'")
    np.testing.assert_allclose(effects.effect, [2.0, 1.5], atol=0.1)


def test_a_fit_on_texts_is_audited_advises_and_comes_back(texts, tmp_path):
    audit = wb.audit(texts, NEW.note, concepts=[WORDS, NEW_LABELS[["angry"]]])
    assert not audit.failed and audit.figures["concept_accuracy"] == 1
    # Those who only just escaped ask for a refund too, so anger is what tells the urgent from them.
    assert set(texts.reasons(NEW.note, against=1).concept) == {"angry"}
    again = reloaded(texts, tmp_path, urgency, encoder=encoder)
    assert again.explain(NEW.note[:9]).to_json() == texts.explain(NEW.note[:9]).to_json()
    assert again.rules_ == {"refund": wb.Concept(words=WORDS["refund"])}


def test_two_models_and_two_groups_are_compared_on_texts(texts):
    def calm(batch):
        return expit(-2 + 2.0 * has(batch, *WORDS["refund"]))

    table = wb.compare(texts, calm, NEW.note[:20], "log-odds").query("`class` == 1")
    np.testing.assert_allclose(table.difference, [0, -1.5], atol=0.1)
    rows = NEW[["note"]].join(NEW_LABELS.angry)[:20]
    effects = texts.effects(rows, by="angry").query(
        "`class` == 1 and kind == 'total' and concept == 'refund'"
    )
    np.testing.assert_allclose(effects.effect, [0.5 - expit(-2), expit(1.5) - expit(-0.5)], atol=1e-6)


def test_word_lists_need_no_encoder_and_get_edges_only_on_request(tmp_path):
    declared = {"refund": wb.Concept(words=WORDS["refund"]), "want": wb.Concept(words="want")}
    write_toml(tmp_path / "c.toml", declared)
    concepts, scores = read_toml(tmp_path / "c.toml")[0], urgency(X.note)
    default, learned = (
        clone(wb.ConceptSCM(n_bootstraps=3, random_state=0, **graph)).fit(X.note, concepts, scores=scores)
        for graph in ({}, {"graph": "pc"})
    )
    assert [e.graph_.to_undirected().has_edge("refund", "want") for e in (default, learned)] == [False, True]


@pytest.mark.parametrize(
    ("inputs", "concepts", "settings", "message"),
    [
        (X.note, {"refund": []}, {}, "none empty"),
        (X.note, {"angry": ["yes", "no"] * 20}, {}, "each of the 160"),
        (X.note, {"long": "note > 3"}, {}, "list words"),
        (X.note, [WORDS, {"refund": LABELS.angry}], {}, "both words and labels"),
        (X.note, WORDS, {"editor": "mine"}, "builtin"),
        (X[["amount"]], WORDS, {}, "has none"),
        (X.assign(reply=X.note), WORDS, {}, "several: note, reply"),
        (X, {"refund": wb.Concept(words=["refund"], change=["amount"])}, {}, "one column of text"),
        (X, {"large": "amount > 60"}, {"editor": lambda *_: []}, "rewrites texts"),
    ],
)
def test_what_cannot_be_meant_is_refused(inputs, concepts, settings, message):
    with pytest.raises(wb.WhyboxError, match=message):
        fit(lambda batch: np.linspace(0.1, 0.9, len(batch)), inputs, concepts, **settings)


def test_the_words_that_the_concepts_miss_are_proposed():
    proposals = wb.propose(fit(urgency, X.note[:60], WORDS, encoder=encoder), X.note, most=2)
    assert has([each.description for each in proposals[:1]], "furious", "disgrace", "thanks", "kind").all()


def test_a_discovery_in_texts_is_taken_in_whole(tmp_path):
    finder = wb.ConceptDiscovery(urgency, 2, encoder=encoder, verbose=False, random_state=0).fit(X.note[:80])
    scm = reloaded(fit(urgency, X.note[:60], finder), tmp_path, urgency)
    assert scm.transform(NEW.note).equals(finder.transform(NEW.note))
    ours, theirs = (each.what_if(NEW.note, {"c0": 0}) for each in (scm, finder))
    assert ours.measured_on == "black box" and ours.inputs.equals(theirs.inputs)
