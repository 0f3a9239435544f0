"""One input with no fit: each answer is put to the model again, and held against a planted truth."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from scipy.special import expit, softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import whybox as wb

REVIEW = "The soup was cold today, and our waiter was rude to us."
LOANS = wb.samples.planted_lending(400)[0]


def stars(texts):
    return expit([1.0 + 2 * e.count("great") - 3 * e.count("cold") - 3 * e.count("rude") for e in texts])


def declines(rows):
    return expit(6 * (rows["share"] - 0.8) + 2 * (rows["arrears"] == "yes")).to_numpy()


def redness(photos):
    photos = np.array([np.asarray(each) for each in photos])
    return expit(400 * ((photos[..., 0] > 180) & (photos[..., 1] < 80)).mean(axis=(1, 2)) - 3)


def photo(side=64):
    pixels = np.random.default_rng(0).integers(90, 120, (side, side, 3), dtype=np.uint8)
    pixels[side // 8 : side // 4 + 4, side // 2 : 3 * side // 4] = 230, 30, 30
    return pixels


def test_a_text_loses_just_the_words_that_decide_it():
    why = wb.why(wb.BlackBox(stars, classes=["bad", "good"]), REVIEW)
    assert why.counterfactual == "The soup was today, and our waiter was to us."
    assert why.sentence.startswith("bad (>0.99), because of “cold” and “rude”: without them, good (0.73).")
    assert why.sufficient in ("cold", "rude")
    assert np.allclose(stars(why.edits.inputs), why.edits.scores[:, 1])
    assert why.edits.to_frame()["kind"].tolist()[:2] == ["edit", "control"]


def test_what_cannot_be_turned_is_weakened():
    why = wb.why(stars, "The soup was great today")
    assert why.counterfactual is None
    assert "weakened most without “great”: the probability of 1 is 0.73, not 0.95" in why.sentence
    assert "No single part" in wb.why(lambda texts: [0.8] * len(texts), REVIEW).sentence


def test_a_model_that_reacts_to_any_edit_gives_no_reason():
    why = wb.why(lambda texts: [0.9 if each == REVIEW else 0.1 for each in texts], REVIEW)
    assert why.counterfactual is None
    assert "so does the same edit in the wrong place" in why.sentence


def test_a_model_of_labels_with_several_cues_loses_them_all():
    labels = wb.BlackBox(lambda texts: [int("cold" in e or "rude" in e) for e in texts], classes=[0, 1])
    why = wb.why(labels, f"{REVIEW} We sat by the window. {REVIEW}")
    assert why.segments.named(why.removed) == ["“cold”", "“rude”"] * 2


def test_a_slip_to_a_neighbouring_class_is_no_reason():
    def model(texts):
        return softmax(
            [[2.0 * ("cold" in e) + 0.1 * ("soup" in e), 2.05 * ("cold" in e), 1] for e in texts], 1
        )

    assert model([REVIEW.replace("soup ", "")]).argmax() != model([REVIEW]).argmax()
    assert "cold" not in wb.why(model, REVIEW).counterfactual


def test_a_quantity_is_turned_only_by_a_threshold():
    box = wb.BlackBox(lambda texts: 1000 * stars(texts), output_kind="quantity")
    assert "It moves most without “cold”" in wb.why(box, "Cold soup, cold bread").sentence
    assert wb.why(box, "The soup was cold today", threshold=500).counterfactual == "The soup was today"


def test_noise_gives_no_reason_and_hides_none():
    rng = np.random.default_rng(0)
    idle = [wb.why(lambda texts: rng.random(len(texts)), REVIEW) for _ in range(10)]
    sampling = wb.BlackBox(lambda texts: 1 * (rng.random(len(texts)) < stars(texts) ** 0.5), classes=[0, 1])
    assert not any(each.counts or "weakened" in each.sentence for each in idle)
    assert (
        "cold" not in wb.why(sampling, "The soup was cold and cold today, but we stayed on.").counterfactual
    )


def test_a_pipeline_of_scikit_learn():
    model = make_pipeline(CountVectorizer(), LogisticRegression())
    model.fit(["the soup was cold", "the soup was hot", "it was fine"] * 5, ["bad", "good", "good"] * 5)
    assert wb.why(model, "Our soup was cold").counterfactual == "Our soup was"


@pytest.mark.parametrize("form", [dict, pd.Series, lambda cells: pd.DataFrame([cells])])
def test_the_field_is_named(form):
    x = form({"premise": "A dog is asleep in the park.", "hypothesis": "The dog is asleep.", "source": 3})
    why = wb.why(lambda rows: 0.2 + 0.7 * rows["hypothesis"].str.contains("asleep"), x)
    assert "“asleep” in hypothesis" in why.sentence
    assert why.place == {"hypothesis": [(11, 17)]}
    assert type(why.counterfactual) is type(x)
    assert np.ravel(why.counterfactual["premise"]) == "A dog is asleep in the park."


@pytest.mark.parametrize("form", [lambda e: e, lambda e: e.iloc[0], lambda e: e.iloc[0].to_dict()])
def test_a_row_borrows_what_the_model_reads_and_stays_possible(form):
    words = wb.Constraints(columns={"share": wb.Column("the loan's share")})
    for at in np.flatnonzero((declines(LOANS) > 0.6) & (LOANS["arrears"] == "no"))[:2]:
        why = wb.why(declines, x := form(LOANS.iloc[[at]]), among=LOANS, constraints=words)
        new = why.counterfactual if isinstance(x, pd.DataFrame) else pd.DataFrame([why.counterfactual])
        assert type(why.counterfactual) is type(x)
        assert declines(new) == pytest.approx(why.after[1])
        assert why.after[1] < 0.5
        assert np.allclose(new["share"], new["loan"] / new["price"], atol=0.006)
        assert set(why.place) <= {"loan", "price"}
        assert "the loan's share" in why.sentence


def test_columns_that_act_only_together_in_an_array():
    X = np.random.default_rng(0).normal(size=(300, 8))
    x = np.array([0, 0, -1, 0, 0, -1, 0, 0.0])
    why = wb.why(lambda rows: np.where((rows[:, 2] > 0) & (rows[:, 5] > 0), "yes", "no"), x, among=X)
    assert np.flatnonzero(why.counterfactual != x).tolist() == [2, 5]


@pytest.mark.parametrize("side", [64, 300])
def test_a_photograph_loses_its_mark_and_nothing_else(side):
    why = wb.why(redness, x := Image.fromarray(photo(side)))
    changed = (np.asarray(why.counterfactual) != np.asarray(x)).any(axis=2)
    assert redness([why.counterfactual]) == pytest.approx(why.after[1])
    assert why.after[1] < 0.5
    assert changed.mean() < 0.08
    assert not (changed & ~why.place).any()
    assert "the red part at the top" in why.sentence
    assert why.queries <= 150


def test_a_small_grey_image_in_a_torch_module():
    layer, x = torch.nn.Linear(256, 2), torch.zeros(1, 16, 16)
    x[0, 3:5, 2:14] = x[0, 11:13, 2:14] = 1
    layer.weight.data, layer.bias.data = torch.zeros(2, 256), torch.tensor([6.0, 0])
    layer.weight.data.view(2, 16, 16)[1, 11:13] = 0.3
    why = wb.why(torch.nn.Sequential(torch.nn.Flatten(), layer, torch.nn.Softmax(1)), x)
    assert why.counterfactual.shape == x.shape
    assert why.counterfactual[0, :8].equal(x[0, :8])


@pytest.mark.parametrize(
    ("x", "among", "advice"),
    [
        (["a", "b"], None, "Expected one text, image or row"),
        ("", None, "no words"),
        ("no/such.png", None, "Check the path"),
        (LOANS.iloc[0], None, "among=X"),
        (LOANS.iloc[0], LOANS.drop(columns="loan"), "loan"),
        (np.zeros(3), np.zeros((5, 4)), "a row of 4 values"),
    ],
)
def test_bad_input_says_what_to_do(x, among, advice):
    with pytest.raises(wb.WhyboxError, match=advice):
        wb.why(lambda batch: np.full(len(batch), 0.3), x, among)


def test_it_is_shown_with_its_text_as_text(capsys):
    why = wb.why(stars, "The [red]soup[/red] was cold <script>x</script> $a$ \x1b[2J")
    why.show()
    out = capsys.readouterr().out
    assert "[red]soup[/red] was [cold]" in out
    assert "\x1b" not in out
    assert "<mark>cold</mark>" in why._repr_html_()
    assert "<script>" not in why._repr_html_()
    assert "cold" in [each.get_text() for each in wb.plot(why).axes[0].texts]


def test_the_command(whybox, tmp_path):
    model = f"--model={__file__}:"
    Image.fromarray(photo()).save(tmp_path / "photo.png")
    LOANS.rename_axis("name").to_csv(table := tmp_path / "loans.csv")
    assert "because of “cold” and “rude”" in whybox("why", REVIEW, model + "stars").out
    assert (
        "red part" in whybox("why", tmp_path / "photo.png", model + "redness", "-o", tmp_path / "why.png").out
    )
    assert Image.open(tmp_path / "why.png").width > 500
    whybox("why", table, model + "declines", "--id=name", "--row=2", "-o", tmp_path / "why.json")
    assert json.loads((tmp_path / "why.json").read_text())["before"][1] == pytest.approx(declines(LOANS)[2])
    assert "--row" in whybox("why", table, model + "declines").err
    assert "no row '400'" in whybox("why", table, model + "declines", "--row=400").err


def test_a_fitted_explainer_gives_an_input_its_own_reason_only_where_no_concept_has_one():
    box, new = wb.BlackBox(stars), ["The soup was cold today", "Our waiter was rude to us"]
    scm = wb.ConceptSCM(box).fit([new[0], "The soup was fine today"] * 20, {"chilly": ["cold"]})
    by_concept, alone = found = scm.explain(new)
    assert by_concept.own is None
    assert "text's own, and no concept: without “rude”, the probability of 1 would be 0.73" in alone.sentence
    assert "Our waiter was to us" in alone.edits.inputs
    assert np.allclose(stars(found.edits.inputs), found.edits.scores[:, 1])
    assert found.edits.to_frame()["row"].iloc[-1] == 1
    assert "own" not in scm.explain(new, own_reasons=False)[1].sentence
