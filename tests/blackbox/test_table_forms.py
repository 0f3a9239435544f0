"""Each form of a table reaches the model as it was given, real or edited, and through a saved run."""

import numpy as np
import pandas as pd
import pyarrow
import pytest
import torch
import xgboost
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import whybox as wb

pytestmark = pytest.mark.filterwarnings("error:This model answers differently", "error:This model cannot")
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(150, 3)), columns=["debt", "tenure", "savings"])
CONCEPTS = pd.DataFrame({"stretched": (X["debt"] > 0).astype(int)})
Y = (X["debt"] - X["tenure"] + RNG.normal(size=150) > 0).astype(int)
CHANGE = {"stretched": 1}


@pytest.fixture
def fit(tmp_path, monkeypatch):
    monkeypatch.setattr("whybox.supervised.ensemble.STEPS", 20)

    def saved_and_loaded(model, rows, concepts=CONCEPTS):
        wb.save(
            wb.ConceptSCM(model, [], n_bootstraps=3, random_state=0).fit(rows, concepts), tmp_path / "run"
        )
        return wb.load(tmp_path / "run", model)

    return saved_and_loaded


def assert_own_answers(scm, rows, own, change=CHANGE):
    """`before` is the model's answer on the rows, and `after` its answer on the edited rows."""
    result = scm.what_if(rows, change)
    np.testing.assert_allclose(result.before, own(rows), atol=1e-6)
    assert type(result.inputs) is type(rows)
    np.testing.assert_allclose(result.after, own(result.inputs), atol=1e-6)
    assert np.abs(result.after - result.before).max() > 0.05
    return result


def pair(score):
    return np.column_stack([expit(-score), expit(score)])


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix])
def test_sparse_rows_keep_what_is_absent_and_what_is_zero(fit, form):
    rows = sparse.csr_matrix(X.where(X.abs() > 0.4, 0))
    rows.data[(rows.indices == 1) & (rows.data > 0)] = 0
    model = xgboost.XGBClassifier(n_estimators=8, n_jobs=1).fit(rows, Y)
    scm = fit(model, form(rows))
    result = assert_own_answers(scm, form(rows), lambda each: model.predict_proba(each.tocsr()))
    kept = (result.inputs.toarray() == rows.toarray()).all(1)
    assert result.inputs.tocsr()[kept].nnz == rows[kept].nnz > rows[kept].count_nonzero()


def test_a_dict_of_arrays_keeps_its_names_shapes_and_dtypes(fit):
    kinds = np.array(["own", "rent"])[Y]
    rows = {
        "money": torch.tensor(X.to_numpy(np.float32)),
        "age": RNG.integers(20, 70, (150, 1)),
        "home": kinds,
    }

    def model(money, age, home):
        assert (money.dtype, age.dtype, age.shape[1:], home.dtype.kind) == (
            torch.float32,
            np.int64,
            (1,),
            "U",
        )
        return pair(money[:, 0].numpy() + age[:, 0] / 100 - (home == "rent"))

    scm = fit(model, rows)
    assert_own_answers(scm, dict(reversed(rows.items())), lambda each: model(**each))
    assert "money[0]" in scm.locate(rows)["stretched"]
    assert_own_answers(fit(model, rows, ["home"]), rows, lambda each: model(**each), {"home": "own"})


def test_arrow_backed_columns_reach_the_model_as_they_are(fit):
    days = pd.date_range("2024-01-01", periods=150)
    table = pyarrow.table(
        {
            "debt": X["debt"].to_numpy(),
            "day": days.date,
            "moment": days.tz_localize("Asia/Tokyo"),
            "wait": days - days[0],
            "grade": pyarrow.array(np.array(["a", "b"])[CONCEPTS["stretched"]]).dictionary_encode(),
            "children": [None, 1, 2] * 50,
            "owner": [True, None, False] * 50,
        }
    )
    rows = table.to_pandas(types_mapper=pd.ArrowDtype)

    def model(batch):
        assert batch.dtypes.equals(rows.dtypes)
        return pair(
            batch["debt"].to_numpy(float)
            + (batch["grade"].astype(str) == "b")
            + batch["moment"].dt.day.to_numpy(float) / 31
        )

    assert_own_answers(fit(model, rows), rows, model)


@pytest.mark.parametrize(
    "names",
    [
        pd.RangeIndex(4),
        pd.Index([7, 3, 0, 1]),
        pd.MultiIndex.from_tuples([("debt", "mean"), ("debt", "max"), ("age", ""), ("late", "any")]),
        pd.date_range("2024-01-01", periods=4),
    ],
)
def test_columns_of_any_name_are_matched_and_can_be_concepts(fit, names):
    rows = X.assign(late=X.index % 2).set_axis(names, axis=1)  # so that no other column follows it
    model = LogisticRegression().fit(rows, Y)
    scm, edited = fit(model, rows, [names[3]]), rows.copy()
    edited[names[3]] = 1
    result = scm.what_if(rows.iloc[:, ::-1], {names[3]: 1})
    np.testing.assert_allclose(result.before, model.predict_proba(rows))
    np.testing.assert_allclose(result.after, model.predict_proba(edited))


def test_an_arrow_table_may_order_categories_that_the_fit_did_not(fit):
    rows = X.assign(term=pd.Categorical(12 + 24 * Y))

    def model(batch):
        return pair(np.asarray(batch["debt"]) + np.asarray(batch["term"]) / 36)

    later = pyarrow.Table.from_pandas(rows.assign(term=rows["term"].cat.as_ordered()))
    assert_own_answers(fit(model, rows), later, model)


def test_one_row_as_a_series_has_the_fits_dtypes_and_its_own_label(fit):
    for rows in (X.assign(count=Y), X.assign(count=Y, home=pd.Categorical(Y.map({0: "own", 1: "rent"})))):

        def model(batch, dtypes=rows.dtypes):
            assert batch.dtypes.equals(dtypes)
            return pair(batch["debt"] + batch["count"])

        scm = fit(model, rows)
        result = scm.what_if(rows.iloc[7], CHANGE)
        assert (result.after == scm.what_if(rows.iloc[[7]], CHANGE).after).all()
        assert result.concepts.index.tolist() == [7]
    with pytest.raises(wb.WhyboxError, match="one row as a Series"):
        scm.explain(X["debt"])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_frame_after_a_fit_on_an_array_is_matched_by_the_models_names(fit, tmp_path):
    model = LogisticRegression().fit(X, Y)
    scm, later = fit(model, X.to_numpy()), X.iloc[:, ::-1].assign(note="x")
    assert_own_answers(scm, later, lambda each: model.predict_proba(each[X.columns]))
    alone = wb.load(tmp_path / "run")
    assert (alone.predict_proba(later) == alone.predict_proba(X.to_numpy())).all()
    with pytest.raises(wb.WhyboxError, match="savings"):
        scm.explain(later.drop(columns="savings"))
