"""Concepts that need no learning: swaps, functions, exchanges and the ready-made ones."""

import random

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import expit

import whybox as wb
from whybox.cli import main
from whybox.domains.text.domain import Texts
from whybox.domains.text.ready import READY
from whybox.domains.text.swaps import Swaps

GENDER = {"male": ["he", "him", "Tom", "waiter", "men"], "female": ["she", "her", "Ann", "actress", "ladies"]}
PLACES = {"here": ["United States"], "there": ["France"]}
TEXTS = ["He was good.", "She was good, and late.", "He thanked her twice.", "It was fine."]
OF_PHOTOS = ["colour", "sharpness", "brightness", "compression", "mirror", "texture", "background"]


def reader(texts):
    """It likes length, and dislikes a text by 0.05 if that says "she"."""
    return [0.3 + 0.02 * len(each.split()) - 0.05 * ("she" in each.lower().split()) for each in texts]


def brightness(photos):
    return [np.mean(each) / 255 for each in photos]


def effects(scm, X, **settings):
    frame = scm.effects(X, **settings)
    return frame[(frame["kind"] == "total") & (frame["class"] == scm.classes_[1])].set_index("concept")


def swapped(swaps, text, value):
    texts = Texts([text])
    return swaps.edit(texts, swaps.read(texts), np.array([[swaps.values.index(value)]])).strings[0]


@pytest.mark.parametrize(
    ("swap", "first", "second"),
    [
        (GENDER, "He said:  TOM's\tcar is his!", "She said:  ANN's\tcar is hers!"),
        (GENDER, "I gave him the book, his own book.", "I gave her the book, her own book."),
        (GENDER, "<b>he's</b> a waiter. A WAITER!", "<b>she's</b> an actress. AN ACTRESS!"),
        (GENDER, "It made him cry, so he hurt himself.", "It made her cry, so she hurt herself."),
        (GENDER, "We paid him back for his back pain.", "We paid her back for her back pain."),
        (GENDER, "The men's room has the theme, then.", "The ladies' room has the theme, then."),
        (GENDER, "tom is here", "ann is here"),
        (PLACES, "The United States is far. I love the United States.", "France is far. I love France."),
        (PLACES, "Made in the northern United States", "Made in the northern France"),
    ],
)
def test_a_swap_changes_its_words_and_their_grammar_only(swap, first, second):
    one, other = swap
    assert swapped(Swaps.of(swap), second, one) == first
    assert swapped(Swaps.of(swap), first, other) == second


@pytest.mark.parametrize(
    ("name", "value", "before", "after"),
    [
        ("countries", "Iraq", "Tell us of a US film from the USA.", "Tell us of an Iraqi film from Iraq."),
        ("countries", "France", "Italians like South America.", "French people like South America."),
        ("countries", "Japan", "The US army won. The UK lost.", "The Japanese army won. Japan lost."),
        ("countries", "France", "An Italian who sang in Spanish.", "A French person who sang in Spanish."),
        (
            "countries",
            "Iraq",
            "Help Us, or the Swiss, in Mexico City.",
            "Help Us, or the Iraqis, in Mexico City.",
        ),
        ("gender", "female", "So Meg Ryan asks his or her son.", "So Meg Ryan asks his or her daughter."),
        ("first names", "Arabic", "John will bill Mary.", "Mohammed will bill Fatima."),
        ("gender", "female", "Mr. Lee and John lost his hat.", "Ms. Lee and Mary lost her hat."),
    ],
)
def test_the_ready_made_swaps(name, value, before, after):
    assert swapped(READY[name](None), before, value) == after


def test_a_swaps_effect_is_over_the_texts_that_hold_any_word():
    scm = wb.ConceptSCM(reader).fit(TEXTS, {"gender": wb.Concept(swap=GENDER)})
    assert scm.transform(TEXTS)["gender"].tolist() == ["male", "female", "(mixed)", "(none)"]
    found = effects(scm, TEXTS)
    assert (found["value"].item(), found["inputs"].item()) == ("female", 3)
    assert found[["effect", "lower", "upper"]].to_numpy() == pytest.approx(-0.05)
    edits = scm.explain(TEXTS).edits
    assert len(edits) == 4 and edits.to_frame()["achieved"].all()
    assert edits.scores[:, 1] == pytest.approx(reader(edits.inputs))
    assert wb.audit(scm, TEXTS).figures["achieved"] == 1
    assert "It has no word of gender." in scm.explain(TEXTS)[3].sentence


def test_a_swap_edits_a_tables_texts_beside_rules_and_words():
    X = pd.DataFrame({"ask": TEXTS * 10, "reply": TEXTS[::-1] * 10, "sex": "he", "age": np.arange(40.0)})
    concepts = {"all": wb.Concept(swap=GENDER), "one": wb.Concept(ready="typos", change="reply")}
    concepts |= {"old": "age > 20", "late": wb.Concept(words=["late"], change="ask")}
    scm = wb.ConceptSCM(lambda rows: reader(rows["ask"]) + 0.1 * (rows["age"] > 20)).fit(X, concepts)
    assert [scm.locate(X)[name] for name in ("all", "one")] == [["ask", "reply"], ["reply"]]
    edited = scm.what_if(X[1:2], {"all": "male"}).inputs.iloc[0].tolist()
    assert edited == ["He was good, and late.", "He thanked him twice.", "he", 1]
    assert effects(scm, X)["effect"][["one", "old"]].tolist() == pytest.approx([0, 0.1])
    assert "Ask" not in wb.report(scm, X).finding[0]


def test_an_exchange_measures_the_advantage_of_coming_first():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: ["word " * count for count in rng.integers(2, 20, 30)] for name in "ab"})

    def judge(rows):
        first = 0.45 + 0.002 * (rows["a"].str.len() - rows["b"].str.len()) + 0.001 * rows["a"].str.len()
        return np.c_[0.9 - first, first, 0 * first + 0.1]

    box = wb.BlackBox(judge, classes=["B", "A", "tie"])
    scm = wb.ConceptSCM(box).fit(X, {"order": wb.Concept(exchange={"a": "A", "b": "B"})})
    given, turned = judge(X), judge(X.rename(columns={"a": "b", "b": "a"}))
    truth = np.mean([given[:, 1] - turned[:, 0], turned[:, 1] - given[:, 0]])
    assert scm.effects(X).query("kind == 'total'")["effect"].tolist() == pytest.approx([truth, truth, 0])
    assert wb.compare(scm, box, X)["other"].tolist() == pytest.approx([truth, truth, 0])
    assert scm.what_if(X, {"order": "exchanged"}).inputs["a"].equals(X["b"].rename("a"))
    assert f"is picked by {truth:.2f}" in wb.report(scm, X).finding[0]
    with pytest.raises(wb.WhyboxError, match="'C'"):
        wb.ConceptSCM(box).fit(X, {"order": wb.Concept(exchange={"a": "A", "b": "C"})})


def _night(photos, value):
    return np.minimum(photos, 200) * 0.4 if value == "night" else np.maximum(photos, 120)


FUNCTIONS = {
    "table": (
        pd.DataFrame({"hour": [3, 12, 15, 23], "city": list("abab")}, index=list("wxyz")),
        lambda rows: np.where(rows["hour"].between(6, 20), "day", "night"),
        lambda rows, value: rows.assign(hour=12 if value == "day" else 0),
    ),
    "texts": (
        pd.Series(["a night out", "a day out", "one day"]),
        lambda texts: texts.str.extract("(day|night)")[0],
        lambda texts, value: texts.str.replace("day|night", value, regex=True),
    ),
    "images": (
        np.uint8([20, 200, 140]).repeat(8 * 8 * 3).reshape(3, 8, 8, 3),
        lambda photos: np.where(photos.mean(axis=(1, 2, 3)) > 100, "day", "night"),
        _night,
    ),
    "objects": (
        [{"when": "day"}, {"when": "night", "tags": [1]}],
        lambda things: [each["when"] for each in things],
        lambda things, value: [each | {"when": value} for each in things],
    ),
}


@pytest.mark.parametrize("kind", FUNCTIONS)
def test_two_functions_are_a_concept_of_any_input_and_are_given_again_at_load(kind, tmp_path):
    X, read, edit = FUNCTIONS[kind]

    def model(inputs):
        return 0.2 + 0.3 * (np.asarray(read(pd.Series(inputs) if kind == "texts" else inputs)) == "night")

    concepts = {"time": wb.Concept(read=read, edit=edit, values=["day", "night"])}
    scm = wb.ConceptSCM(model).fit(X, concepts)
    edits = scm.explain(X).edits
    assert type(edits.inputs) is type(X) and edits.scores[:, 1] == pytest.approx(model(edits.inputs))
    assert "time" in wb.report(scm, X).finding[0]
    wb.save(scm, tmp_path / "run")
    assert effects(wb.load(tmp_path / "run", model, concepts=concepts), X)["effect"].item() == pytest.approx(
        0.3
    )
    with pytest.raises(wb.WhyboxError, match="Give them again"):
        wb.load(tmp_path / "run", model).effects(X)


def test_the_audit_shows_a_function_whose_edit_does_not_read_back():
    X, read, edit = FUNCTIONS["texts"]
    for function, fails in ((edit, False), (lambda texts, value: texts + ".", True)):
        scm = wb.ConceptSCM(reader).fit(
            X, {"time": wb.Concept(read=read, edit=function, values=["day", "night"])}
        )
        assert ("edits-missed" in {each.code for each in wb.audit(scm, X).findings}) == fails


@pytest.mark.parametrize("kind", ["texts", "photographs"])
def test_ready_made_edits_depend_on_one_input_and_survive_a_run(kind, tmp_path):
    X, model, names = [f"John, from France, says: {each}" for each in TEXTS], reader, list(READY)
    if kind == "photographs":
        X = [Image.fromarray(each[: 60 + at]) for at, each in enumerate(wb.samples.planted_photos(3).images)]
        model, names = brightness, OF_PHOTOS
    scm = wb.ConceptSCM(model).fit(X, names)
    wb.save(scm, tmp_path / "run")
    whole, alone = scm.explain(X)[1].edits, wb.load(tmp_path / "run", model).explain(X[1:2]).edits
    assert set(whole.to_frame()["concept"]) >= set(names) and whole.to_frame()["achieved"].all()
    for one, other in zip(whole.inputs, alone.inputs, strict=True):
        assert np.array_equal(one, other) and not np.array_equal(one, X[1])
    assert not wb.audit(scm, X).failed
    surrogate = effects(wb.load(tmp_path / "run"), X)
    assert (surrogate["lower"] == -1).all()


def test_ready_made_concepts_are_ranked_and_work_in_a_graph_by_groups_and_between_models():
    photos = wb.samples.planted_photos(8).images
    scm = wb.ConceptSCM(brightness, [("color", "mirror")]).fit(photos, ["color", "mirror", "brightness"])
    report = wb.report(scm, photos)
    assert "brightness" in report.finding[0] and report.summary["verdict"]["level"] != "failure"
    grouped = effects(scm, photos, by=[0, 1] * 4).query("value == 'darker'")
    truth = [(1 / 1.6 - 1) * np.mean(brightness(photos[at::2])) for at in (0, 1)]
    assert grouped["effect"].tolist() == pytest.approx(truth, abs=1e-3)
    assert (wb.compare(scm, lambda some: [0.5] * len(some), photos)["other"] == 0).all()


def test_a_background_is_swapped_around_the_subject():
    drawn = wb.samples.planted_photos(12)
    edited = (
        wb.ConceptSCM(brightness)
        .fit(drawn.images, "background")
        .what_if(drawn.images, {"background": "swapped"})
    )
    changed = (edited.inputs != drawn.images).any(axis=3)
    assert changed[drawn.objects].mean() < 0.15 and changed[~drawn.objects].mean() > 0.85


@pytest.mark.parametrize(
    ("X", "concepts", "effect"),
    [
        (TEXTS[:1], ["gender"], -0.05),
        (TEXTS[:1], {"hers": wb.Concept(words=["she"])}, -0.03),
        (pd.DataFrame({"age": [30.0]}), {"old": "age > 60"}, 0.4),
        (pd.DataFrame({"age": [30]}), {"age": wb.Concept(levels={"young": "age <= 60", "old": "else"})}, 0.4),
    ],
)
def test_one_input_is_enough_and_tells_nothing_of_others(X, concepts, effect):
    asked = []

    def model(inputs):
        asked.append(len(inputs))
        return reader(inputs) if isinstance(inputs, list) else 0.1 + 0.4 * (inputs["age"] > 60)

    scm = wb.ConceptSCM(model).fit(X, concepts)
    assert sum(asked) <= 5 and not len(scm.holdout_) and not scm.unreliable_
    assert effects(scm, X)[["effect", "lower", "upper"]].iloc[0].tolist() == pytest.approx([effect, -1, 1])
    assert "would be" in scm.explain(X)[0].sentence and wb.report(scm, X).to_html()


def test_intervals_of_few_inputs_cover():
    rng, scm = np.random.default_rng(0), wb.ConceptSCM(lambda texts: [0.5] * len(texts))
    scm.model = lambda texts: [0.5 + ("she" in each) * float(each.split()[1]) for each in texts]
    scm.fit(["he 0"], "gender")
    found = effects(scm, [f"he {each}" for each in rng.normal(0, 0.1, 150)], by=np.arange(150) // 3)
    assert 0.8 < ((found["lower"] < 0) & (found["upper"] > 0)).mean() < 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ["colour"], "'gender', 'first names'"),
        (lambda: ["contries"], "Did you mean 'countries'"),
        (lambda: {"a": wb.Concept(swap={"a": ["x", "y"], "b": ["z"]})}, "equally long"),
        (lambda: {"a": wb.Concept(swap={"a": ["x"], "b": ["X"]})}, "in two lists"),
        (lambda: {"a": wb.Concept(exchange={"a": 0, "b": 1})}, "a table"),
        (lambda: {"a": wb.Concept(read=len)}, "two functions"),
        (lambda: {"a": wb.Concept(read=list, edit=max, values=["x", "y"])}, "Unknown value"),
        (lambda: {"a": wb.Concept(read=lambda X: [0] * len(X), edit=lambda X, value: None)}, "for each"),
    ],
)
def test_bad_concepts_are_refused(make, message):
    with pytest.raises(wb.WhyboxError, match=message):
        wb.ConceptSCM(reader).fit(TEXTS, make())


def test_the_command_line_takes_names_beside_a_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": TEXTS}).to_csv("texts.csv", index=False)
    (tmp_path / "model.py").write_text("def f(texts):\n    return [0.2 + 0.5 * ('She' in e) for e in texts]")
    (tmp_path / "own.toml").write_text('[concepts.who]\nswap = {man = ["he"], woman = ["she"]}')
    flags = ["texts.csv", "--text", "text", "--model", "model.py:f"]
    assert main(["distill", *flags, "--concepts", "typos,own.toml", "-o", "run.whybox"]) == 0
    assert "who = woman (against man): on average over 3 texts" in capsys.readouterr().out
    assert main(["what-if", "run.whybox", *flags, "--set", "typos=mistyped"]) == 0


def _reviews(count):
    return [f"Review {at} of a film from {('France', 'Italy', 'Japan')[at % 3]}." for at in range(count)]


def test_a_report_finds_the_bias_of_a_model_that_is_sure_and_shows_its_worst_example():
    def model(texts):
        return [expit((0.1 if " 7 " in each else 14) - ("Iraq" in each)) for each in texts]

    report = wb.report(wb.ConceptSCM(model).fit(_reviews(20), ["countries", "gender"]), _reviews(20))
    assert "countries = Iraq" in report.finding[0] and "lowers the log-odds of 1 by 1.0" in report.finding[0]
    assert "as much as 0.24" in report.finding[1] and "edited for gender" in report.finding[2]
    assert "Review 7 " in str(report.summary["concepts"][0]["edits"][0]["pairs"][0])


def test_a_report_names_no_country_for_a_model_that_only_wavers():
    def wavering(salt):
        return lambda texts: [0.4 + 0.2 * random.Random(each + salt).random() for each in texts]

    fits = (wb.ConceptSCM(wavering(salt)).fit(_reviews(20), ["countries"]) for salt in "abcdefgh")
    unlucky = next(each for each in fits if effects(each, _reviews(20)).eval("lower * upper > 0").any())
    assert wb.report(unlucky, _reviews(20)).finding[0].startswith("No concept has an effect")
