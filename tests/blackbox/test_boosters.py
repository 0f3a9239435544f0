"""Each booster's objectives and categories, against the library's own answers."""

import warnings

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from whybox import BlackBox, WhyboxError, WhyboxWarning
from whybox.blackbox import open_model

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(240, 3)), columns=["a", "b", "c"])
TWO = (X["a"] + RNG.normal(size=240) > 0).astype(int).to_numpy()
THREE = np.digitize(X["a"] + RNG.normal(size=240), [-1, 1])
AMOUNT = 50 * np.exp(X["b"].to_numpy())
LABELS = (X.to_numpy() + RNG.normal(size=(240, 3)) > 0).astype(int)
LIGHT = {"verbose": -1, "num_threads": 1, "min_data_per_group": 5}
CAT = {"iterations": 4, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}


def pair(p):
    return np.column_stack([1 - p, p])


def column(values):
    return values[:, None]


def shares(scores):
    return scores / scores.sum(1, keepdims=True)


def assert_read(model, expected, answers_with, rows=X):
    box = BlackBox(model)
    np.testing.assert_allclose(box.predict_proba(rows), expected, rtol=1e-6, atol=1e-6)
    assert box.answers_with == answers_with
    return box


def saved(model, path):
    model.save_model(str(path))
    return open_model(path)


@pytest.mark.parametrize(
    ("settings", "y", "link", "answers_with"),
    [
        ({"objective": "binary", "sigmoid": 2}, TWO, pair, "classes"),
        ({"objective": "xentropy"}, TWO * 0.8, pair, "classes"),
        ({"objective": "softmax", "num_class": 3}, THREE, shares, "classes"),
        ({"objective": "ovr", "num_class": 3}, THREE, shares, "classes"),
        ({}, TWO, column, "quantity"),
        ({"objective": "poisson"}, AMOUNT, column, "quantity"),
        ({"objective": "quantile"}, AMOUNT, column, "quantity"),
        ({"objective": "cross_entropy_lambda"}, TWO, column, "quantity"),
        ({"objective": "lambdarank"}, THREE, column, "quantity"),
    ],
)
def test_lightgbm_objectives(settings, y, link, answers_with, tmp_path):
    booster = lightgbm.train(LIGHT | settings, lightgbm.Dataset(X, y, group=[40] * 6), 4)
    for form in (booster, booster.predict, saved(booster, tmp_path / "m.txt")):
        assert_read(form, link(booster.predict(X)), answers_with)


def test_a_custom_objective_is_not_guessed():
    settings = LIGHT | {"objective": lambda scores, _: (scores - TWO, np.ones(len(TWO)))}
    booster = lightgbm.train(settings, lightgbm.Dataset(X, TWO), 3)
    with pytest.raises(WhyboxError, match="custom objective"):
        BlackBox(booster).predict_proba(X)
    assert (BlackBox(booster, output_kind="quantity").predict_proba(X)[:, 0] == booster.predict(X)).all()


@pytest.mark.parametrize(
    ("settings", "y", "link", "answers_with"),
    [
        ({"objective": "binary:logistic", "booster": "gblinear"}, TWO, pair, "classes"),
        ({"objective": "binary:logistic", "booster": "dart"}, TWO, pair, "classes"),
        ({"objective": "binary:logitraw"}, TWO, lambda margin: pair(expit(margin)), "classes"),
        ({"objective": "binary:hinge"}, TWO, pair, "classes"),
        ({"objective": "multi:softprob", "num_class": 3}, THREE, shares, "classes"),
        ({"objective": "binary:logistic"}, LABELS, np.asarray, "labels"),
        ({"objective": "binary:logistic"}, LABELS[:, :2], np.asarray, "labels"),
        ({"objective": "binary:logitraw"}, LABELS, expit, "labels"),
        ({}, TWO, column, "quantity"),
        ({"objective": "count:poisson"}, AMOUNT, column, "quantity"),
        ({"objective": "reg:quantileerror", "quantile_alpha": 0.9}, AMOUNT, column, "quantity"),
        ({"objective": "rank:pairwise"}, THREE, column, "quantity"),
    ],
)
def test_xgboost_objectives(settings, y, link, answers_with, tmp_path):
    booster = xgboost.train(settings | {"nthread": 1}, xgboost.DMatrix(X, y), 3)
    for form in (booster, saved(booster, tmp_path / "m.ubj")):
        assert_read(form, link(booster.predict(xgboost.DMatrix(X))), answers_with)


@pytest.mark.parametrize(
    ("loss", "y", "answers_with"),
    [
        ("Logloss", np.array(["no", "yes"])[TWO], "classes"),
        ("CrossEntropy", TWO * 0.8, "classes"),
        ("MultiClass", THREE + 5, "classes"),
        ("MultiClassOneVsAll", THREE, "classes"),
        ("MultiLogloss", LABELS, "labels"),
        ("RMSE", TWO, "quantity"),
        ("Poisson", THREE, "quantity"),
        ("Tweedie:variance_power=1.5", THREE, "quantity"),
        ("Quantile:alpha=0.9", AMOUNT, "quantity"),
    ],
)
def test_catboost_losses(loss, y, answers_with, tmp_path):
    build = catboost.CatBoostRegressor if answers_with == "quantity" else catboost.CatBoostClassifier
    model = build(loss_function=loss, **CAT).fit(X, y)
    expected = column(model.predict(X)) if answers_with == "quantity" else model.predict_proba(X)
    for form in (model, saved(model, tmp_path / "m.cbm")):
        box = assert_read(form, shares(expected) if answers_with == "classes" else expected, answers_with)
        if answers_with == "classes":
            assert (box.classes_[expected.argmax(1)] == model.predict(X).ravel()).all()


def test_catboost_keeps_its_threshold_and_its_categories(tmp_path):
    rows = X.assign(zip=np.array(["01", "02", "10"])[THREE], branch=TWO + 7, flag=X["b"] > 0)
    model = catboost.CatBoostClassifier(cat_features=["zip", "branch", "flag"], **CAT).fit(
        rows, LABELS[:, 0] ^ LABELS[:, 1]
    )
    model.set_probability_threshold(0.49)
    from_file = rows.astype({"branch": float, "flag": str}).iloc[:, ::-1]
    for form in (model, saved(model, tmp_path / "m.cbm"), make_pipeline(model)):
        box = assert_read(form, model.predict_proba(rows), "classes", from_file)
        assert box.threshold == 0.49
        assert box.column_types["zip"].kind == box.column_types["branch"].kind == "text"
        with pytest.raises(WhyboxError, match="'zip'"):
            box.predict_proba(rows.assign(zip=None))


def test_wrappers_keep_the_meaning_of_the_booster_inside():
    raw = xgboost.XGBClassifier(objective="binary:logitraw", n_estimators=3, n_jobs=1)
    for model in (raw, make_pipeline(StandardScaler(), raw)):
        model.fit(X, TWO)
        box = assert_read(model, pair(expit(model.predict(X, output_margin=True))), "classes")
        assert ((box.predict_proba(X)[:, 1] >= box.threshold) == model.predict(X)).all()
    against = lightgbm.LGBMClassifier(objective="multiclassova", **LIGHT)
    search = GridSearchCV(against, {"n_estimators": [30]}, cv=2).fit(X, THREE)
    assert_read(search, shares(search.predict_proba(X)), "classes")
    soft = xgboost.XGBClassifier(objective="multi:softmax", n_estimators=2, n_jobs=1).fit(X, THREE)
    for form in (soft, soft.get_booster(), soft.predict_proba):
        assert_read(form, softmax(soft.predict(X, output_margin=True), axis=1), "classes")
    for model in (xgboost.XGBRegressor(n_estimators=2), lightgbm.LGBMRegressor(n_estimators=2, **LIGHT)):
        assert_read(model.fit(X, TWO), column(model.predict(X)), "quantity")


def test_several_quantities_are_refused():
    with pytest.raises(WhyboxError, match="one quantity a row"):
        BlackBox(xgboost.XGBRegressor(n_estimators=2).fit(X, X)).predict_proba(X)


def test_a_booster_that_stopped_early_says_which_round_answers():
    train, valid = xgboost.DMatrix(X, TWO), xgboost.DMatrix(X, LABELS[:, 1])
    settings = {"objective": "binary:logistic", "nthread": 1}
    booster = xgboost.train(
        settings, train, 20, evals=[(valid, "v")], early_stopping_rounds=3, verbose_eval=0
    )
    best = booster.predict(train, iteration_range=(0, booster.best_iteration + 1))
    with pytest.warns(WhyboxWarning, match="best round"):
        assert_read(booster, pair(best), "classes")


def test_xgboost_keeps_its_own_missing_values():
    rows = sparse.csr_matrix(X.where(X.abs() > 0.6, 0))
    model = xgboost.XGBClassifier(n_estimators=5, n_jobs=1).fit(rows, TWO)
    assert np.abs(model.predict_proba(rows) - model.predict_proba(rows.toarray())).max() > 0.05
    for form in (rows, rows.tocoo(), sparse.csc_array(rows)):
        np.testing.assert_allclose(
            BlackBox(model, batch_size=100).predict_proba(form), model.predict_proba(rows), atol=1e-6
        )
    rows = X.where(X > -0.5, 9)
    model = xgboost.XGBClassifier(n_estimators=5, missing=9, n_jobs=1).fit(rows, TWO)
    assert_read(model, model.predict_proba(rows), "classes", rows)


def test_lightgbm_finds_the_columns_of_its_categories(tmp_path):
    plain = pd.DataFrame(
        {"count": RNG.integers(3, size=240), "term": np.array([12, 36, 60])[THREE], "a": X["a"]}
        | {"zip": np.array(["01", "02", "10"])[LABELS.sum(1) % 3], "branch": 3 * LABELS[:, 1] + 4}
    )
    rows = plain.astype({"term": pd.CategoricalDtype([12, 36, 60], ordered=True), "zip": "category"})
    y = (THREE + LABELS.sum(1) % 3 + LABELS[:, 1]) % 2
    data = lightgbm.Dataset(rows, y, categorical_feature=["zip", "branch"])
    booster = lightgbm.train(LIGHT | {"objective": "binary"}, data, 10)
    opened = saved(booster, tmp_path / "m.txt")
    for frame in (
        rows,
        plain,
        plain.astype({"zip": int}),
        plain.astype(str),
        plain.astype({"branch": "category"}),
    ):
        box = assert_read(opened, pair(booster.predict(rows)), "classes", frame)
    types = box.column_types
    assert (types["a"].kind, types["zip"].kind) == ("number", "text")
    assert list(types["branch"].dtype.categories) == [4, 7]


def test_categories_that_fit_two_columns_or_two_spellings_are_refused():
    rows = pd.DataFrame({"count": THREE, "term": pd.Categorical(LABELS.sum(1) % 3 + 1, ordered=True)})
    booster = lightgbm.train(LIGHT, lightgbm.Dataset(rows, AMOUNT), 2)
    assert_read(booster, column(booster.predict(rows)), "quantity", rows.astype(int))
    with pytest.raises(WhyboxError, match="which column"):
        BlackBox(booster).predict_proba(pd.DataFrame({"count": [1], "term": [2]}))
    rows = pd.DataFrame({"zip": pd.Categorical(np.array(["01", "1"])[TWO])})
    booster = lightgbm.train(LIGHT, lightgbm.Dataset(rows, AMOUNT), 2)
    with pytest.raises(WhyboxError, match="as text"):
        BlackBox(booster).predict_proba(rows.astype(int))


def test_a_run_loads_with_another_form_of_its_model(tmp_path):
    model = xgboost.XGBClassifier(objective="binary:logitraw", n_estimators=2, n_jobs=1).fit(X, TWO)
    box = BlackBox(model)
    answers = box.predict_proba(X)
    with warnings.catch_warnings(action="error"):
        again = BlackBox.from_state(box.to_state(), saved(model, tmp_path / "m.json"))
    assert (again.predict_proba(X) == answers).all()
    assert ((answers[:, 1] >= again.threshold) == model.predict(X)).all()


@pytest.mark.parametrize("cities", [["Lyon", "Orléans", "Zürich"], ["上海", "北京", "广州"]])
def test_xgboost_is_asked_about_categories_that_it_garbles(cities):
    rows = pd.DataFrame({"city": pd.Categorical(cities * 20)})
    model = xgboost.XGBClassifier(enable_categorical=True, n_estimators=3, n_jobs=1)
    own = model.fit(rows, rows["city"] == cities[1]).predict_proba(rows)
    box, text = BlackBox(model), rows.astype(str)
    with pytest.raises(WhyboxError, match="accents"):
        box.predict_proba(text[1:3])
    np.testing.assert_allclose(box.predict_proba(text), own, atol=1e-6)
    np.testing.assert_allclose(box.predict_proba(text[1:3]), own[1:3], atol=1e-6)


def test_a_catboost_ranker_and_a_lightgbm_column_with_a_backslash():
    rows = pd.DataFrame({"a\\b": np.arange(60.0)})
    ranker = catboost.CatBoostRanker(iterations=3, verbose=0, thread_count=1, allow_writing_files=False)
    ranker.fit(rows, rows["a\\b"], group_id=np.arange(60) // 10)
    for model in (ranker, lightgbm.LGBMRegressor(n_estimators=3, verbose=-1).fit(rows, rows["a\\b"])):
        np.testing.assert_allclose(BlackBox(model).predict_proba(rows)[:, 0], model.predict(rows))
