"""Labels, tables, images and arguments as users really have them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit

import whybox as wb
from whybox.io.concepts import Vocabulary

pytestmark = [
    pytest.mark.filterwarnings("ignore::whybox.WhyboxWarning"),
    pytest.mark.usefixtures("short_network"),
]


def quick(model=None, graph=(), **settings):
    return wb.ConceptSCM(model, graph, n_bootstraps=3, random_state=0, **settings)


@pytest.fixture(scope="module")
def shop():
    rng, rows = np.random.default_rng(0), 1500
    rushed = rng.random(rows) < 0.3
    X = pd.DataFrame(
        {
            "order": [f"A{number}" for number in range(rows)],
            "placed": pd.date_range("2024-01-01", periods=rows, freq="37min"),
            "device": pd.Categorical(np.where(rng.random(rows) < 0.1 + 0.7 * rushed, "phone", "desk")),
            "items": rng.poisson(6 + 14 * rushed).astype("int16"),
            "amount": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(3 + rushed)).astype("float32"),
            "gift": rng.random(rows) < 0.2 + 0.4 * rushed,
            "visits": pd.array(np.where(rng.random(rows) < 0.1, None, rng.poisson(1 + 2 * rushed)), "Int64"),
            "Member": rng.choice(["Yes", "No"], rows),
        },
        index=rng.permutation(rows) + 1000,
    )
    used = ["device", "items", "amount", "gift"]
    fraud = np.where(rng.random(rows) < expit(3 * rushed - 2), "fraud", "fine")
    trees = LGBMClassifier(n_estimators=15, verbose=-1, n_jobs=1).fit(X[used], fraud)

    def model(frame):
        assert list(frame) == list(X) and frame["device"].dtype == "category"
        return trees.predict_proba(frame[used])[:, 1] * np.where(frame["Member"] == "Yes", 0.5, 1)

    labels = pd.DataFrame({"rushed": np.where(rushed, " yes", "NO")}, X.index).sample(500, random_state=0)
    box = wb.BlackBox(model, classes=["fine", "fraud"])
    return X, model, quick(box).fit(X, [labels, "Member"])


def test_edits_keep_dtypes_gaps_ranges_identifiers_and_dates(shop):
    X, _, scm = shop
    edited = scm.what_if(X, {"rushed": "Yes"}).inputs
    assert edited.dtypes.equals(X.dtypes) and edited.index.equals(X.index) and edited.isna().equals(X.isna())
    assert edited[["order", "placed", "Member"]].equals(X[["order", "placed", "Member"]])
    assert edited["items"].between(X["items"].min(), X["items"].max()).all()
    assert edited["items"].mean() == pytest.approx(20, abs=1)
    assert np.mean(edited["device"] == "phone") == pytest.approx(0.8, abs=0.06)
    assert edited["gift"].mean() == pytest.approx(0.6, abs=0.06)


def test_a_concept_that_is_a_column_sets_that_column(shop):
    X, model, scm = shop
    answer = scm.what_if(X, {"Member": False})
    assert answer.inputs.equals(X.assign(Member="No")) and answer.achieved.all()
    np.testing.assert_allclose(answer.after[:, 1], model(X.assign(Member="No")))
    np.testing.assert_allclose(answer.lower, answer.upper)


def test_columns_are_matched_by_name(shop):
    X, _, scm = shop
    X = X[:40]
    other = X[X.columns[::-1]].assign(extra=1, device=X["device"].astype(str))
    answer = scm.what_if(other, {"rushed": 1})
    np.testing.assert_array_equal(answer.after, scm.what_if(X, {"rushed": 1}).after)
    assert list(answer.inputs) == list(other)
    assert len(scm.explain(other.assign(device="watch"))) == 40
    with pytest.raises(wb.WhyboxError, match="lacks the fit's column 'items'"):
        scm.transform(X.drop(columns="items"))
    with pytest.raises(wb.WhyboxError, match="Two columns are named"):
        scm.transform(pd.concat([X, X["items"]], axis=1))
    with pytest.raises(wb.WhyboxError, match="numbers in the column 'items'"):
        scm.transform(X.assign(items="many"))


def test_no_rows_give_empty_answers(shop):
    X, _, scm = shop
    assert len(scm.explain(X[:0]).to_frame()) == len(scm.attributions(X[:0])) == 0
    assert scm.what_if(X[:0], {"rushed": 1}).after.shape == (0, 2)
    with pytest.raises(wb.WhyboxError, match="at least one row"):
        scm.effects(X[:0])


def test_such_a_run_comes_back_from_its_file(shop, tmp_path):
    X, model, scm = shop
    wb.save(scm, tmp_path / "run.whybox")
    assert wb.load(tmp_path / "run.whybox", model).explain(X[:20]).to_json() == scm.explain(X[:20]).to_json()


def test_spellings_of_a_label_agree():
    labels = pd.DataFrame(
        {"a": ["Yes", "no ", "TRUE", "", None, "0"], "b": ["Red", "red", "None", "n/a", "Red", "blue"]}
    )
    vocabulary = Vocabulary.of(labels)
    assert vocabulary.values == [[0, 1], ["blue", "None", "Red"]]
    assert vocabulary.encode(labels).T.tolist() == [[1, 0, 1, -1, -1, 0], [2, 2, 1, -1, 2, 0]]


@pytest.fixture(scope="module")
def small():
    rng = np.random.default_rng(0)
    labels = pd.DataFrame(rng.integers(2, size=(600, 2)), columns=["p", "q"])
    X = pd.DataFrame(np.tile(labels, 2) + rng.normal(0, 0.3, (600, 4)), columns=list("wxyz"))
    return X, labels, expit(2 * X["w"] + X["x"] - 1.5)


@pytest.mark.parametrize("convert", [np.asarray, pl.from_pandas])
def test_the_model_and_the_user_get_their_own_type(small, convert):
    X, labels, _ = small
    given = convert(X)

    def model(rows):
        assert type(rows) is type(given)
        return expit(np.asarray(rows)[:, 0])

    answer = quick(model).fit(given, convert(labels)).explain(given[:5])
    assert answer.measured_on == "black box" and np.ptp(answer.after[:, :2, 1], axis=1).min() > 0.1


def test_labels_and_scores_align_by_index(small):
    X, labels, scores = small
    shuffled = quick().fit(X, labels[::-1], scores=scores.sample(frac=1, random_state=0))
    assert shuffled.effects(X).equals(quick().fit(X, labels, scores=scores).effects(X))


def test_rows_that_the_labels_do_not_list_are_unlabelled(small):
    X, labels, scores = small
    scm = quick().fit(X, labels.assign(kind="same"), scores=scores)
    assert scm.transform(X[:5], concepts=1 - labels[5:]).equals(scm.transform(X[:5]))
    assert scm.transform(X[:9], concepts=1 - labels[5:])["p"][5:].equals(1 - labels["p"][5:9])
    assert scm.unreliable_ == {"kind": "it has only one value"} and "kind" not in str(scm.explain(X[:3]))
    with pytest.raises(wb.WhyboxError, match="2 classes"):
        wb.ConceptSCM.from_state(scm.to_state(), lambda X: np.full((len(X), 3), 1 / 3)).explain(X)


def test_hard_labels_give_probabilities_with_the_right_mean(small):
    X, labels, _ = small
    decided = np.where(labels["p"] & (np.arange(600) % 4 > 0), "deny", "allow")
    scm = quick().fit(X, labels, scores=decided)
    assert scm.classes_.tolist() == ["allow", "deny"]
    assert scm.what_if(X, {"p": 1}, concepts=labels, scores=decided).after[:, 1].mean() == pytest.approx(
        0.75, abs=0.05
    )


def test_weights_and_the_held_out_rows_are_respected(small):
    X, labels, _ = small
    early = np.arange(600) < 300
    scores = 0.5 + np.where(early, 0.3, -0.3) * (labels["p"] - 0.5)
    weighted = quick().fit(X, labels, scores=scores, sample_weight=np.where(early, 1, 1e-6))
    split = quick().fit(X, labels, scores=scores, holdout=early)
    assert weighted.effects(X)["effect"][2] == pytest.approx(0.3, abs=0.01)
    assert split.effects(X)["effect"][2] == pytest.approx(-0.3, abs=0.01)
    assert split.holdout_.tolist() == list(range(300)) and split.completeness_ < 0


def test_a_long_table_is_sampled_and_says_so(small):
    X, labels, scores = small
    scm = quick(max_rows=200).fit(X, labels, scores=scores)
    assert scm.provenance()["rows"] < 260 and "of 480 rows" in scm.notes_[0]


def test_concepts_that_the_labels_cannot_support_are_named(small):
    X, labels, scores = small
    coin = np.random.default_rng(1).integers(2, size=600)
    labels = labels.assign(constant=1, scarce=labels["p"].where(labels.index < 12), coin=coin, blank=np.nan)
    with pytest.warns(wb.WhyboxWarning, match="'coin' gets no confident effect"):
        scm = quick(graph="pc").fit(X, labels, scores=scores)
    assert list(scm.unreliable_) == ["constant", "scarce", "coin", "blank"]
    effects = scm.effects(X).set_index("concept")
    assert ((effects["upper"] - effects["lower"] == 2) == effects.index.isin(scm.unreliable_)).all()
    assert "scarce" not in str(scm.explain(X[:10]))
    findings = wb.audit(scm, X, concepts=labels, scores=scores).findings
    assert [each.concept for each in findings if each.code == "unreliable-concept"] == list(scm.unreliable_)


def test_edits_meet_a_rule_that_no_shift_could(monkeypatch):
    monkeypatch.undo()
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 3)), columns=["u", "v", "w"])
    labels = pd.DataFrame({"extreme": X["u"].abs() > 1.3})
    scm = quick(lambda X: expit(X["u"].to_numpy() ** 2 - 2)).fit(X, labels)
    for value in (0, 1):
        answer = scm.what_if(X, {"extreme": value})
        assert np.mean((answer.inputs["u"].abs() > 1.3) == value) > 0.97 and answer.achieved.mean() > 0.97
        assert answer.inputs[["v", "w"]].equals(X[["v", "w"]])
        assert answer.after[:, 1].mean() == pytest.approx(
            answer.before[labels["extreme"] == value, 1].mean(), abs=0.04
        )


def test_text_works_through_an_encoder():
    rng = np.random.default_rng(0)
    rude = rng.integers(2, size=300)
    texts = [f"{'you fool' if flag else 'thank you'} {number}" for number, flag in enumerate(rude)]

    def encoder(batch):
        return np.array([[text.count(letter) for letter in "fot1"] for text in batch])

    scm = quick(lambda batch: np.array([0.9 if "fool" in text else 0.2 for text in batch]), encoder=encoder)
    answer = scm.fit(texts, {"rude": rude}).what_if(["oh you fool"], {"rude": 0})
    assert answer.measured_on == "surrogate" and answer.after[0, 1] == pytest.approx(0.2, abs=0.01)
    with pytest.raises(wb.WhyboxError, match="encoder"):
        wb.ConceptSCM.from_state(scm.to_state()).transform(texts)


def test_images_work_through_the_built_in_encoder_and_an_editor():
    rng = np.random.default_rng(0)
    marked = rng.integers(2, size=300)
    images = rng.integers(0, 80, (300, 16, 16, 3), dtype=np.uint8)
    images[marked == 1, :4, :4, 0] = 255

    class Painter:
        def edit(self, X, current, wanted):
            pixels, changed = X.pixels.copy(), (current != wanted)["red corner"].to_numpy()
            pixels[changed, 0, :4, :4] = wanted["red corner"].to_numpy()[changed, None, None]
            return X.with_pixels(pixels).for_user()

    def model(batch):
        return 0.1 + 0.8 * (batch[:, :4, :4, 0].mean(axis=(1, 2)) > 200)

    for editor, where in ((None, "surrogate"), (Painter(), "black box")):
        scm = quick(model, editor=editor).fit(images[:250], {"red corner": marked[:250]})
        assert scm.transform(images[250:])["red corner"].tolist() == marked[250:].tolist()
        answer = scm.what_if(images[250:], {"red corner": 1})
        assert answer.measured_on == where and answer.achieved.all()
        np.testing.assert_allclose(answer.after[:, 1], 0.9, atol=0.01)
    assert answer.inputs.shape == images[250:].shape and answer.inputs.dtype == np.uint8


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"graph": [("p", "q"), ("q", "p")]}, {}, "cycle: p -> q -> p"),
        ({"graph": [("p", "qq")]}, {}, "Did you mean 'q'"),
        ({"graph": [("score", "p")]}, {}, "score causes no concept"),
        ({"graph": "notear"}, {}, "Did you mean 'notears'"),
        ({"graph": "absent.csv"}, {}, "no graph file"),
        ({"mechanism": "globl"}, {}, "Did you mean 'global'"),
        ({"context": ["ww"]}, {}, "context column"),
        ({"threshold": 2}, {}, "between 0 and 1"),
        ({"immutable": ["r"]}, {}, "Unknown concept 'r'"),
        ({"independence": 1.0}, {}, "published method"),
        ({}, {"scores": None}, "a model, or its logged scores"),
        ({}, {"scores": np.linspace(0, 999, 600)}, "probabilities or class labels"),
        ({}, {"scores": [f"{each / 10}%" for each in range(600)]}, "text such as '0.0%'"),
        ({}, {"scores": np.full(5, 0.5)}, "each of the 600 inputs, got 5"),
        ({}, {"scores": pd.Series([0.5])}, "599 have none"),
        ({}, {"concepts": ["w"]}, "at most 20 values"),
        ({}, {"concepts": pd.DataFrame({"p": [1]}, ["far"])}, "No input has a concept label"),
        ({}, {"concepts": pd.DataFrame(np.zeros((600, 65)))}, "1 to 64 concepts"),
        ({}, {"sample_weight": -np.ones(600)}, "none negative"),
        ({}, {"holdout": [9999]}, "not in the index"),
    ],
)
def test_bad_arguments_are_named(small, settings, change, message):
    X, labels, scores = small
    with pytest.raises(wb.WhyboxError, match=message):
        quick(**settings).fit(X, **{"concepts": labels, "scores": scores} | change)


def test_a_record_given_as_a_dict_is_refused_with_the_remedy(shop):
    X, _, scm = shop
    with pytest.raises(wb.WhyboxError, match=r"pd.DataFrame\(\[record\]\)"):
        scm.explain(X.iloc[0].to_dict())
