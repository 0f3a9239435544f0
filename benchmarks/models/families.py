"""Small models of each library, trained on a table with one awkward column, and their saved forms."""

from typing import Any, NamedTuple

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import skops.io
import torch
import xgboost
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

ROWS = 120
# The column's name, its three values, and its dtype in training.
AWKWARD = {
    "leading zeros": ("zip", ["01", "02", "10"], "category"),
    "words for nothing": ("region", ["NA", "None", "EU"], "category"),
    "ordered numbers": ("term", [12, 36, 60], pd.CategoricalDtype([12, 36, 60], ordered=True)),
    "gaps": ("children", [0, np.nan, 3], "float32"),
    "truth values": ("owner", [True, False, True], "bool"),
    "punctuation": ("net income (%)", [0.25, 1.5, -2.0], "float32"),
}


class Trained(NamedTuple):
    model: Any
    X: pd.DataFrame
    probabilities: np.ndarray  # these two are the library's own answers on X
    decisions: np.ndarray


def table(awkward, classes, rng):
    """Inputs, a concept, and a class that depends on every column."""
    name, values, dtype = AWKWARD[awkward]
    codes, numbers = rng.integers(3, size=ROWS), rng.normal(size=(ROWS, 2)).astype("float32")
    column = pd.Series([values[code] for code in codes]).astype(dtype)
    X = pd.DataFrame({"debt": numbers[:, 0], name: column, "savings": numbers[:, 1]})
    score = numbers @ [1, -1] + np.array([-2, 2, 0])[codes] + rng.normal(size=ROWS)
    concept = pd.DataFrame({"stretched": (X["debt"] + 0.3 * rng.normal(size=ROWS) > 0).astype(int)})
    return X, concept, pd.qcut(score, classes, labels=False)


def categories(X):
    return list(X.select_dtypes("category"))


def fitted(model, X, y):
    model.fit(X, y)
    return Trained(model, X, model.predict_proba(X), np.ravel(model.predict(X)))


def scikit_learn(X, y):
    coded = [*categories(X), *X.select_dtypes("bool")]
    X = X.astype({name: X[name].cat.categories.dtype for name in categories(X)})
    encoder = OneHotEncoder(handle_unknown="ignore")  # so that a misread category passes in silence
    columns = make_column_transformer((encoder, coded), remainder=SimpleImputer())
    return fitted(make_pipeline(columns, LogisticRegression()), X, y)


def light(X, y):
    settings = {"n_estimators": 8, "min_child_samples": 5, "min_data_per_group": 5, "verbose": -1}
    return fitted(lightgbm.LGBMClassifier(n_jobs=1, **settings), X, y)


def extreme(X, y):
    return fitted(xgboost.XGBClassifier(n_estimators=8, enable_categorical=True, n_jobs=1), X, y)


def cat(X, y):
    settings = {"iterations": 8, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
    coded = [*categories(X), *X.select_dtypes("bool")]
    return fitted(catboost.CatBoostClassifier(cat_features=coded, **settings), X, y)


class Network(torch.nn.Sequential):
    def forward(self, rows):
        return super().forward(torch.where(rows != rows, -1.0, rows) / 8).log_softmax(1)


def network(X, y):
    """A network takes numbers, so it has codes for text."""
    words = [name for name in categories(X) if X[name].cat.categories.dtype.kind != "i"]
    X = X.assign(**{name: X[name].cat.codes.astype(int) for name in words})
    torch.manual_seed(0)
    layers = torch.nn.Linear(3, 8), torch.nn.Dropout(), torch.nn.Tanh(), torch.nn.Linear(8, y.max() + 1)
    model, rows = Network(*layers), torch.tensor(X.to_numpy(np.float32))
    optimiser = torch.optim.Adam(model.parameters(), 0.1)
    for _ in range(20):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(rows), torch.tensor(y)).backward()
        optimiser.step()
    probabilities = model.eval()(rows).softmax(1).detach().numpy()
    return Trained(model.train(), X, probabilities, probabilities.argmax(1))


def dumped(model, _, path):
    joblib.dump(model, path)


def native(model, _, path):
    model.save_model(str(path))


def converted(model, X, path):
    example = X[:1].astype(dict.fromkeys(X.select_dtypes("bool"), "int64"))
    path.write_bytes(
        to_onnx(model, example.astype(dict.fromkeys(X.select_dtypes("string"), object))).SerializeToString()
    )


def traced(model, _, path):
    torch.jit.trace(model, torch.zeros(4, 3), check_trace=False).save(path)


def exported(model, _, path):
    torch.export.save(torch.export.export(model, (torch.zeros(32, 3),)), path)


# Each family's training, and its forms: a file's name, and what writes it. Networks are saved while training.
FAMILIES = {
    "scikit-learn": (
        scikit_learn,
        {
            "object.joblib": dumped,
            "m.skops": lambda model, _, path: skops.io.dump(model, path),
            "m.onnx": converted,
        },
    ),
    "LightGBM": (
        light,
        {"object.joblib": dumped, "m.txt": lambda model, _, path: model.booster_.save_model(path)},
    ),
    "XGBoost": (
        extreme,
        {
            "object.joblib": dumped,
            "m.json": native,
            "m.ubj": lambda model, _, path: model.get_booster().save_model(path),
        },
    ),
    "CatBoost": (cat, {"object.joblib": dumped, "m.cbm": native}),
    "torch": (network, {"object.joblib": dumped, "m.pt": traced, "m.pt2": exported}),
}
