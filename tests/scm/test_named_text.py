"""Named concepts in texts, alone and as a column of a table."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.feature_extraction.text import HashingVectorizer

import whybox as wb
from whybox.concepts.homes.straying import strayed
from whybox.concepts.rules.files import read_toml, write_toml
from whybox.modalities.table.prose import prose_columns
from whybox.modalities.text import Texts

encoder = HashingVectorizer(n_features=128).transform
WORDS = {"refund": ["refund", "money back"]}
OPENINGS = ["My parcel came on day {}.", "I ordered {} lamps.", "This is about order {}."]
TONES = [["Thanks for your help.", "You have been kind."], ["I am furious.", "This is a disgrace."]]
DEMANDS = ["", " I want a refund.", " Give me my money back."]


def has(texts, *phrases):
    return np.array([any(each in str(text).lower() for each in phrases) for text in texts])


def urgency(texts):
    return expit(-2 + 2.0 * has(texts, *WORDS["refund"]) + 1.5 * has(texts, "furious", "disgrace"))


def triage(rows):
    return expit(np.log(1 / (1 / urgency(rows["note"]) - 1)) + (np.asarray(rows["amount"]) > 60))


def tickets(count, seed):
    rng = np.random.default_rng(seed)
    angry, vip = rng.integers(2, size=(2, count))
    notes = [
        f"{rng.choice(OPENINGS).format(rng.integers(900))} {rng.choice(TONES[each])}"
        + rng.choice(DEMANDS, p=[0.6, 0.2, 0.2])
        for each in angry
    ]
    columns = {"amount": rng.uniform(0, 100, count), "note": notes, "spend": rng.normal(2 * vip, 0.8)}
    index = pd.RangeIndex(count) + 1000
    return pd.DataFrame(columns, index), pd.DataFrame({"angry": angry, "vip": vip}, index)


(X, LABELS), (NEW, NEW_LABELS) = tickets(260, 0), tickets(60, 1)


def fit(model, inputs, concepts, **settings):
    return wb.ConceptSCM(model, n_bootstraps=3, random_state=0, **settings).fit(inputs, concepts)


def reloaded(scm, path, model, **callables):
    wb.save(scm, path / "run.whybox")
    return wb.load(path / "run.whybox", model, **callables)


@pytest.fixture(scope="module")
def texts():
    return fit(urgency, X.note, [WORDS, LABELS[["angry"]]], encoder=encoder)


@pytest.fixture(scope="module")
def table():
    return fit(triage, X, [{"large": "amount > 60"} | WORDS, LABELS], graph=[], encoder=encoder)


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
    assert set(texts.reasons(NEW.note, against=1).query("rank == 1").concept) == {"refund"}
    again = reloaded(texts, tmp_path, urgency, encoder=encoder)
    assert again.explain(NEW.note[:9]).to_json() == texts.explain(NEW.note[:9]).to_json()
    assert again.rules_ == {"refund": wb.Concept(words=WORDS["refund"])}


def test_word_lists_need_no_encoder_and_a_named_learner_still_learns(tmp_path):
    write_toml(
        tmp_path / "c.toml", {"refund": wb.Concept(words=WORDS["refund"]), "want": wb.Concept(words="want")}
    )
    concepts, default = read_toml(tmp_path / "c.toml")[0], clone(wb.ConceptSCM(urgency, n_bootstraps=3))
    graphs = [
        each.graph_ for each in (default.fit(X.note, concepts), fit(urgency, X.note, concepts, graph="pc"))
    ]
    assert [each.to_undirected().has_edge("refund", "want") for each in graphs] == [False, True]


@pytest.mark.parametrize(
    ("inputs", "concepts", "settings", "message"),
    [
        (X.note, {"refund": []}, {}, "none empty"),
        (X.note, {"angry": ["yes", "no"] * 20}, {}, "each of the 260"),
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

    scm = fit(urgency, X.note, [WORDS, LABELS[["angry"]]], encoder=encoder, editor=editor).rename(
        {"angry": "cross"}
    )
    answer = scm.what_if(NEW.note, {"refund": 0, "cross": 1})
    assert answer.inputs.tolist() == careful(careful(NEW.note, "refund", 0), "angry", 1)
    np.testing.assert_allclose(answer.after[:, 1], expit(-0.5))
    edits = scm.evidence(NEW.note).rewritten
    assert edits.achieved.all() and edits.kept.all() and edits.strayed.mean() < 0.1
    requests = [each for call in calls for each in call]
    assert len(set(requests)) == len(requests) > 10 * len(calls)
    for given, where in ((careful, "black box"), (None, "surrogate")):
        again = reloaded(scm, tmp_path, urgency, encoder=encoder, editor=given)
        assert again.what_if(NEW.note, {"cross": 0}).measured_on == where


@pytest.mark.parametrize(
    ("editor", "faults"),
    [
        (lambda texts, *_: texts, {"achieved"}),
        (
            lambda texts, *asked: [each.replace("lamps", "") + " No" * 9 for each in careful(texts, *asked)],
            {"strayed"},
        ),
        (lambda texts, *asked: careful(careful(texts, "angry", 1), *asked), {"kept"}),
    ],
)
def test_a_faulty_rewriter_shows_in_the_evidence(editor, faults):
    concepts = WORDS | {"angry": ["I am furious", "this is a disgrace"]}
    edits = fit(urgency, X.note[:60], concepts, editor=editor).evidence(NEW.note).rewritten
    sound = {
        "achieved": edits.achieved.mean(),
        "kept": edits.kept.mean(),
        "strayed": 1 - edits.strayed.mean() / 2,
    }
    assert {name for name, share in sound.items() if share < 0.8} == faults


@pytest.mark.parametrize(
    "answer", [lambda texts: "Sure!", lambda texts: texts[1:], lambda texts: [None] * len(texts)]
)
def test_what_a_rewriter_returns_is_checked(answer):
    with pytest.raises(wb.WhyboxError, match=r"one for each text, when setting 'refund' to \d"):
        fit(urgency, X.note[:60], WORDS, editor=lambda texts, *_: answer(texts))


def test_straying_counts_only_the_words_outside_the_concept():
    real, edited = (
        Texts(["Bad soup. We sat down."] * 2),
        Texts(["Fine fish. We sat down.", "Fine fish. We sat up."]),
    )
    np.testing.assert_allclose(strayed(real, edited, [[(0, 8)]] * 2, [[(0, 9)]] * 2), [0, 2 / 6])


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


def test_a_text_column_that_holds_no_concept_changes_no_answer():
    def model(rows):
        return expit(rows["spend"] - 1)

    one, other = (fit(model, rows, LABELS[["vip"]]).effects(rows) for rows in (X, X.drop(columns="note")))
    pd.testing.assert_frame_equal(one, other)


def test_names_paths_and_categories_are_not_prose():
    numbers = np.arange(200)
    frame = pd.DataFrame(
        {
            "name": [f"Ann B. Smith{each}" for each in numbers],
            "path": [f"/data/in/year/part/{each}/a.png" for each in numbers],
            "office": [f"Office of the Deputy Director {each % 40}" for each in numbers],
            "note": X.note[:200].to_numpy(),
            "chinese": [f"我想退款，订单{each}还没有到。" for each in numbers],
        }
    )
    assert prose_columns(frame) == ["note", "chinese"]


def test_a_discovery_in_texts_is_taken_in_whole(tmp_path):
    finder = wb.ConceptDiscovery(urgency, encoder=encoder, verbose=False, random_state=0).fit(X.note)
    scm = reloaded(fit(urgency, X.note, finder), tmp_path, urgency)
    assert scm.transform(NEW.note).equals(finder.transform(NEW.note))
    ours, theirs = (each.what_if(NEW.note, {"c0": 0}) for each in (scm, finder))
    assert ours.measured_on == "black box" and ours.inputs.equals(theirs.inputs)


def test_discovery_in_a_table_with_text_gives_rules_and_phrases(tmp_path):
    finder = wb.ConceptDiscovery(triage, encoder=encoder, verbose=False, random_state=0).fit(X)
    rules, words = (
        " ".join(str(getattr(e, part)) for e in finder.rules_.values()) for part in ("rule", "words")
    )
    assert "amount" in rules and "spend" not in rules and "refund" in words and "furious" in words
    assert reloaded(finder, tmp_path, triage).explain(NEW[:9]).to_json() == finder.explain(NEW[:9]).to_json()
    assert fit(triage, X, finder, graph=[]).transform(NEW).equals(finder.transform(NEW))
