"""A quantity, labels that hold together and a model's own threshold, through every result."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from discovery.bars import draw, has
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import whybox as wb
from whybox.discovery import Recipe
from whybox.outputs.numbers import amount, probability, signed

RNG = np.random.default_rng(0)
X = pd.DataFrame({"garden": RNG.random(600) < 0.4, "garage": RNG.random(600) < 0.5}).astype(int)
X["area"] = RNG.normal(100, 5, 600)
NAMES = ["garden", "garage"]


def price(rows):
    return (50_000 * rows["garden"] - 20_000 * rows["garage"] + 2000 * rows["area"]).to_numpy()


def tags(rows):
    return expit(np.column_stack([4 * rows["garden"] - 2, 3 * rows["garage"] - 1]))


PRICE = wb.BlackBox(price, output_kind="quantity", classes=["price"])
TAGS = wb.BlackBox(tags, output_kind="multilabel", classes=["green", "parking"])


def fit(model, concepts=NAMES, scores=None, **settings):
    return wb.ConceptSCM(model, [], n_bootstraps=3, random_state=0, **settings).fit(
        X, concepts, scores=scores
    )


def row_with(garden, garage):
    return X[(X["garden"] == garden) & (X["garage"] == garage)][:1].assign(area=100.0)


def test_a_quantity_is_answered_in_its_own_units():
    scm = fit(PRICE)
    answer = scm.what_if(X, {"garden": 1})
    np.testing.assert_allclose(answer.before, price(X)[:, None])
    np.testing.assert_allclose(answer.after, price(X.assign(garden=1))[:, None])
    np.testing.assert_allclose(scm.effects(X)["effect"], [50_000, 50_000, -20_000, -20_000])
    assert scm.flows_["garden"] == pytest.approx(50_000**2 * X["garden"].var() / price(X).var(), abs=0.05)
    explanation = scm.explain(row_with(0, 1))[0]
    assert explanation.decision == 180_000 and explanation.fewest_changes is None
    assert explanation.sentence.startswith(
        "The price is 180,000. With garden, it would be 230,000; without garage, 200,000."
    )
    with pytest.raises(wb.WhyboxError, match="no scale 'log-odds'"):
        scm.effects(X, scale="log-odds")


def test_a_threshold_turns_a_quantity_into_a_decision():
    explanation = fit(PRICE, threshold=240_000).explain(row_with(0, 1))[0]
    assert explanation.decision == "low" and explanation.fewest_changes.changes == {"garden": 1, "garage": 0}
    assert (
        "without garage (garden 1, not 0; garage 0, not 1), the price would be 250,000 (at or"
        in explanation.sentence
    )


def test_logged_amounts_are_explained_without_the_model(tmp_path):
    logged = pd.Series(price(X), name="price")
    wb.save(fit(None, scores=logged, output_kind="quantity"), tmp_path / "run.whybox")
    answer = wb.load(tmp_path / "run.whybox").what_if(X, {"garden": 1}, scores=logged)
    true = price(X.assign(garden=1))[:, None]
    assert answer.measured_on == "surrogate" and list(answer.classes) == ["price"]
    assert np.abs(answer.after - true).max() < 2000 < (answer.upper - answer.lower).max() * 4


def test_logged_logits_are_read_as_logits_in_every_question():
    logits = 3.0 * X["garden"] - 2
    scm = fit(None, scores=logits, output_kind="logits")
    answer = scm.what_if(X, {"garden": 1}, scores=logits)
    np.testing.assert_allclose(answer.before[:, 1], expit(logits), atol=1e-6)
    np.testing.assert_allclose(answer.after[:, 1], expit(1), atol=0.01)


def test_a_model_given_to_a_run_of_logged_scores_answers_in_the_runs_order(tmp_path):
    model = LogisticRegression().fit(X[NAMES], np.where(X["garden"], "buy", "pass"))
    logged = pd.DataFrame(model.predict_proba(X[NAMES]), columns=model.classes_)[["pass", "buy"]]
    wb.save(fit(None, scores=logged), tmp_path / "run.whybox")
    answer = wb.load(tmp_path / "run.whybox", model).what_if(X, {"garden": 1})
    assert list(answer.classes) == ["pass", "buy"]
    np.testing.assert_allclose(answer.before, logged)


def test_logged_amounts_are_explained_from_the_command_line(whybox, tmp_path):
    X.assign(price=price(X)).to_csv(table := tmp_path / "homes.csv", index=False)
    flags = ["--scores", "price", "--output-kind", "quantity", "--concepts", "garden,garage"]
    assert whybox("distill", table, *flags, "-o", tmp_path / "run.whybox").code == 0
    answer = wb.load(tmp_path / "run.whybox").what_if(X, {"garden": 1}, concepts=X[NAMES], scores=price(X))
    assert np.abs(answer.after[:, 0] - price(X.assign(garden=1))).max() < 2000


def test_text_in_place_of_labels_is_refused():
    with pytest.raises(wb.WhyboxError, match="a label for each input as the concept 'garden'"):
        fit(PRICE).explain(X, concepts={"garden": "area > 100"})


def test_a_score_next_to_the_threshold_shows_its_side():
    sentence = fit(PRICE, threshold=200_000.2).explain(row_with(0, 0))[0].sentence
    assert sentence.startswith("The price is 200,000.00, under 200,000.20.")
    model = wb.BlackBox(lambda rows: 0.2996 + 0.4 * rows["garden"], classes=["no", "yes"])
    assert "is 0.29960, under 0.3." in fit(model, threshold=0.3).explain(row_with(0, 0))[0].sentence


def test_each_label_has_its_own_probability_and_decision():
    scm = fit(TAGS)
    np.testing.assert_allclose(scm.what_if(X, {"garden": 1}).after, tags(X.assign(garden=1)))
    np.testing.assert_allclose(scm.predict_proba(X), tags(X), atol=1e-3)
    explained = scm.explain(X)
    np.testing.assert_array_equal(explained.decision, tags(X) > 0.5)
    frame = explained.to_frame()
    assert len(frame) == 4 * len(X) and (frame["decision_after"] == (frame["after"] > 0.5)).all()
    both = scm.explain(row_with(1, 1))[0]
    assert both.decision == ["green", "parking"] and [e.decision for e in both.reasons] == [
        ["parking"],
        ["green"],
    ]
    assert both.sentence.startswith(
        "Labelled green (0.88) and parking (0.88). Without garden, the probability of green would be 0.12 "
        "(labelled parking); without garage, the probability of parking would be 0.27 (labelled green)."
    )
    effects = scm.effects(X, scale="log-odds").query("kind == 'total'")
    np.testing.assert_allclose(effects["effect"], [4, 0, 0, 3], atol=1e-9)


def test_a_models_own_threshold_decides_also_without_the_model(tmp_path):
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.2).fit(
        X, RNG.random(600) < tags(X)[:, 1]
    )
    wb.save(scm := fit(model), tmp_path / "run.whybox")
    for explained in (
        scm.explain(X),
        wb.load(tmp_path / "run.whybox").explain(X, scores=model.predict_proba(X)),
    ):
        np.testing.assert_array_equal(explained.decision, model.predict(X))
    assert (model.predict(X) != (model.predict_proba(X)[:, 1] > 0.5)).any()


@pytest.mark.parametrize(("model", "subject"), [(PRICE, "the price"), (TAGS, "the probability of green")])
def test_reports_and_plots_speak_of_the_right_thing(model, subject):
    scm = fit(model)
    page = wb.report(scm, X)
    assert not page.audit.failed and subject in page.finding[0] and f"Effects on {subject}" in page.to_html()
    assert not re.search(r"\bclass (price|green|\[)", page.to_html()) and json.loads(page.to_json())
    for result in (scm.effects(X), scm.explain(X[:1]), scm.what_if(X, {"garden": 1})):
        labels = [axes.get_xlabel() for axes in wb.plot(result).axes]
        assert subject.split()[-1] in labels[0] and "class" not in labels[0]


@pytest.mark.parametrize("kind", ["quantity", "multilabel"])
def test_concepts_are_discovered_in_images_for_either(kind):
    def model(images):
        parts = np.column_stack([has(images, "A"), has(images, "B")])
        return parts @ [300.0, 0] + 20 if kind == "quantity" else 0.1 + 0.8 * parts

    (images, truth), box = draw(400), wb.BlackBox(model, output_kind=kind)
    finder = wb.ConceptDiscovery(box, recipe=Recipe(batch=48), steps=120, verbose=False, random_state=0)
    finder.fit(images[:340])
    found, truth = finder.transform(images), truth[["A"] if kind == "quantity" else ["A", "B"]]
    assert sorted(map(tuple, found.T.to_numpy())) == sorted(map(tuple, truth.T.to_numpy()))
    answer = finder.what_if(images[340:], {"c0": 0})
    np.testing.assert_allclose(answer.after, model(answer.inputs).reshape(60, -1))
    page = wb.report(finder, images[340:])
    assert (
        page.audit.figures["confirmed"] > 0.9
        and ("320" if kind == "quantity" else "no label") in page.to_html()
    )


def test_where_the_answer_is_a_mean_the_score_of_the_shown_rows_is_kept():
    rng = np.random.default_rng(1)
    linked = X.assign(garage=(rng.random(600) < 0.2 + 0.6 * X["garden"]).astype(int))
    scm = wb.ConceptSCM(PRICE, [("garden", "garage")], n_bootstraps=3, random_state=0).fit(linked, NAMES)
    for name, is_mean in (("garden", True), ("garage", False)):
        answer = scm.what_if(linked, {name: 1})
        np.testing.assert_allclose(answer.on_inputs[:, 0], price(answer.inputs))
        assert np.allclose(answer.on_inputs, answer.after) != is_mean


def test_completeness_does_not_credit_the_concepts_with_the_context():
    large = pd.DataFrame({"large": X["area"] + RNG.normal(0, 2, 600) > 100})
    scm = fit(
        wb.BlackBox(lambda rows: rows["area"].to_numpy(), output_kind="quantity"), large, context=["area"]
    )
    figures = wb.audit(scm, X, concepts=large).figures
    assert (
        figures["completeness_with_context"] > 0.99 and max(scm.completeness_, figures["completeness"]) < 0.01
    )


def test_tiny_scores_and_changed_cells_are_written_out():
    scm = fit(
        lambda rows: 1e-4 * expit(rows["area"].to_numpy() / 5 - 20),
        pd.DataFrame({"no room": X["area"] < 100}),
    )
    sentence = scm.explain(row_with(0, 0).assign(area=95.0))[0].sentence
    assert re.search(
        r"is 0\.000027\. With room \(area 1\d\d[.\d]*, not 95\), it would be 0\.0000[5-9]\d", sentence
    )


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (
            [probability(p) for p in (0, 1e-9, 4.2e-5, 0.0042, 0.042, 0.42, 0.9958, 1)],
            "0|under 0.0000001|0.000042|0.0042|0.042|0.42|0.9958|1.00",
        ),
        (
            [signed(-0.2), signed(1e-12), signed(-51234.6, 0), signed(0.2, 0), signed(12345.0)],
            "−0.20|0|−51,235|0|+12,300",
        ),
        (
            [amount(x) for x in (1400.0, 0.35, -2, 1234567, True, np.nan, "a-b")],
            "1,400|0.35|−2|1,234,567|yes|empty|a-b",
        ),
    ],
)
def test_numbers(written, expected):
    assert "|".join(written) == expected
