"""scikit-learn's estimators and their ONNX exports, against their own scores and decisions."""

import warnings

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from scipy.special import expit
from skl2onnx import to_onnx
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

from whybox import BlackBox, WhyboxError, WhyboxWarning

pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)
RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 300, 3)).astype("float32")
TWO = np.array([3, 7])[(X[:, 0] + RNG.normal(size=300) > 0.8).astype(int)]
THREE = np.array(["fig", "pear", "plum"])[(X + RNG.normal(size=X.shape)).argmax(1)]
LABELS = (X + RNG.normal(size=X.shape) > 0).astype(int)
LINEAR = LogisticRegression()


def decisions(box, rows):
    answers = box.predict_proba(rows)
    return box.classes_[answers.argmax(1) if box.threshold is None else (answers[:, 1] >= box.threshold) * 1]


def exported(model, **options):
    return onnxruntime.InferenceSession(to_onnx(model, X[:1], options=options or None).SerializeToString())


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        make_pipeline(StandardScaler(), Ridge()),
        GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2),
        TransformedTargetRegressor(Ridge(), transformer=StandardScaler()),
    ],
)
@pytest.mark.parametrize("y", [9000 * X[:, 0], expit(X[:, :1] / 9)])
def test_a_regressor_answers_in_its_own_units(model, y):
    model = clone(model).fit(X, y)
    for form in (model, model.predict):
        box = BlackBox(form, classes=["price"])
        assert (box.predict_proba(NEW) == model.predict(NEW).reshape(-1, 1)).all()
        assert (box.answers_with, box.classes_.tolist()) == ("quantity", ["price"])


def test_an_onnx_regressor_is_a_quantity_and_passes_for_the_original():
    model = LinearRegression().fit(X, 1e6 * X[:, 0])
    box = BlackBox(exported(model))
    np.testing.assert_allclose(box.predict_proba(NEW)[:, 0], model.predict(NEW), atol=1)
    with warnings.catch_warnings(action="error"):
        assert BlackBox.from_state(box.to_state(), model).answers_with == "quantity"
    with pytest.warns(WhyboxWarning, match="answers differently"):
        BlackBox.from_state(box.to_state(), LinearRegression().fit(X, 1.01e6 * X[:, 0]))


@pytest.mark.parametrize(
    "model",
    [
        OneVsRestClassifier(LINEAR),
        MultiOutputClassifier(LINEAR),
        ClassifierChain(LINEAR),
        RandomForestClassifier(5, random_state=0),
        make_pipeline(StandardScaler(), MLPClassifier([4], max_iter=5, random_state=0)),
        OneVsRestClassifier(LinearSVC()),
        RidgeClassifier(),
    ],
)
@pytest.mark.parametrize("count", [2, 3])
def test_labels_that_hold_together_are_never_normalised(model, count):
    model = clone(model).fit(X, LABELS[:, :count])
    own = getattr(model, "predict_proba", model.predict)(NEW)
    own = np.array(own)[:, :, 1].T if isinstance(own, list) else own
    box = BlackBox(model)
    assert (box.predict_proba(NEW) == own).all()
    assert (box.answers_with, box.classes_.tolist()) == ("labels", list(range(count)))
    assert ((own > 0.5) == model.predict(NEW)).all()


@pytest.mark.parametrize(
    "model", [OneVsRestClassifier(LINEAR), MultiOutputClassifier(LINEAR), RandomForestClassifier(3)]
)
def test_onnx_labels_that_hold_together(model):
    model = clone(model).fit(X, LABELS)
    answers = BlackBox(exported(model, zipmap=False)).predict_proba(NEW)
    np.testing.assert_allclose(answers, BlackBox(model).predict_proba(NEW), atol=1e-5)


def test_a_label_that_never_held_has_no_probability_and_several_classes_are_refused():
    forest = RandomForestClassifier(3).fit(X, LABELS * [1, 1, 0])
    assert not BlackBox(forest).predict_proba(NEW)[:, 2].any()
    with pytest.raises(WhyboxError, match="one output at a time"):
        BlackBox(forest.fit(X, LABELS.cumsum(1)))


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(LINEAR, threshold=0.2),
        FixedThresholdClassifier(LINEAR, threshold=0.9, pos_label=3),
        FixedThresholdClassifier(LINEAR, threshold=-1, response_method="decision_function"),
        FixedThresholdClassifier(RandomForestClassifier(5, random_state=0), threshold=0.2),
        FixedThresholdClassifier(LinearSVC(), threshold=-0.4),
        make_pipeline(StandardScaler(), TunedThresholdClassifierCV(LINEAR, cv=2, thresholds=20)),
        GridSearchCV(FixedThresholdClassifier(LINEAR), {"threshold": [0.3]}, cv=2),
        SVC(probability=True, class_weight="balanced", random_state=0),
    ],
)
def test_a_threshold_gives_the_models_own_decisions_on_new_rows(model):
    box = BlackBox(clone(model).fit(X, TWO))
    with warnings.catch_warnings(action="error", category=WhyboxWarning):
        box.predict_proba(X[:2])
        again = BlackBox.from_state(box.to_state(), box.model)
    assert (decisions(again, NEW) == box.model.predict(NEW)).all()


class Cautious:
    def predict_proba(self, rows):
        return expit(rows[:, 0])

    def predict(self, rows):
        return self.predict_proba(rows) >= 0.35


def test_a_threshold_that_is_not_declared_is_found_from_the_decisions():
    box = BlackBox(Cautious())
    with pytest.warns(WhyboxWarning, match="threshold of its own"):
        box.predict_proba(X)
    assert box.threshold == BlackBox.from_state(box.to_state(), Cautious()).threshold == 0.35


def test_decisions_that_no_threshold_gives_are_refused_until_one_is_chosen():
    model = SVC(probability=True, class_weight={"fig": 4}, random_state=0).fit(X, THREE)
    with pytest.raises(WhyboxError, match="own decisions differ"):
        BlackBox(model).predict_proba(X)
    assert (decisions(BlackBox(model, output_kind="labels"), X) == model.predict(X)).all()
    with pytest.warns(WhyboxWarning, match="follows the scores"):
        answers = BlackBox(model, output_kind="probabilities").predict_proba(X)
    np.testing.assert_allclose(answers, model.predict_proba(X))


@pytest.mark.parametrize(
    "model", [SVC(decision_function_shape="ovo"), LinearSVC(), SGDClassifier(random_state=0)]
)
@pytest.mark.parametrize("y", [TWO, THREE])
def test_margins_without_a_link_give_way_to_the_decisions(model, y):
    model = clone(model).fit(X, y)
    assert (decisions(BlackBox(model), NEW) == model.predict(NEW)).all()
    box = BlackBox(exported(model))
    with pytest.warns(WhyboxWarning, match="margins"):
        box.predict_proba(X)
    assert (decisions(BlackBox.from_state(box.to_state(), box.model), NEW) == model.predict(NEW)).all()


def test_one_against_one_margins_are_not_taken_for_classes():
    with pytest.raises(WhyboxError, match="one-against-one"):
        BlackBox(SVC(decision_function_shape="ovo").fit(X, THREE).decision_function)
    model = OneVsOneClassifier(LINEAR).fit(X, THREE)
    assert (decisions(BlackBox(model), NEW) == model.predict(NEW)).all()


@pytest.mark.parametrize(
    "options", [{}, {"zipmap": False}, {"zipmap": "columns"}, {"zipmap": False, "output_class_labels": True}]
)
@pytest.mark.parametrize("y", [TWO, THREE])
def test_each_onnx_spelling_of_probabilities_keeps_the_classes(options, y):
    model = LogisticRegression().fit(X, y)
    box = BlackBox(exported(model, **options), batch_size=128)
    np.testing.assert_allclose(box.predict_proba(NEW), model.predict_proba(NEW), atol=1e-5)
    assert box.classes_.tolist() == model.classes_.tolist()


@pytest.mark.parametrize("y", [TWO, THREE])
def test_onnx_raw_scores_that_are_called_logits_get_the_right_link(y):
    model = LogisticRegression().fit(X, y)
    box = BlackBox(exported(model, raw_scores=True), output_kind="logits")
    np.testing.assert_allclose(box.predict_proba(NEW), model.predict_proba(NEW), atol=1e-5)


def test_encoders_say_which_columns_are_text():
    rows = pd.DataFrame({"zip": np.array(["01", "02"])[LABELS[:, 0]], "kind": THREE, "debt": X[:, 0]})
    imputed = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    columns = make_column_transformer(
        (OneHotEncoder(), ["zip"]), (imputed, ["kind"]), remainder="passthrough"
    )
    for model in (
        make_pipeline(columns, clone(LINEAR)),
        HistGradientBoostingClassifier(max_iter=2, categorical_features=["zip", "kind"]),
    ):
        types = BlackBox(model.fit(rows, TWO)).column_types
        assert {name: each.kind for name, each in types.items()} == {"zip": "text", "kind": "text"}
    assert not BlackBox(expit).column_types


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (LinearRegression().fit(X, X[:, 0]), "quantity"),
        (FixedThresholdClassifier(LINEAR, threshold=0.2).fit(X, LABELS[:, 0]), "threshold"),
    ],
)
def test_a_first_format_run_that_misread_its_model_answers_as_before_and_warns(model, words):
    plain = BlackBox(lambda rows: getattr(model, "predict_proba", model.predict)(rows), classes=[0, 1])
    answers, state = plain.predict_proba(X), plain.to_state()
    state["reading"] = {name: state["reading"][name] for name in ("kind", "stated", "classes", "labels")}
    with pytest.warns(WhyboxWarning, match=words):
        box = BlackBox.from_state(state, model)
    assert (box.predict_proba(X) == answers).all()
