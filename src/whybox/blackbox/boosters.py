"""LightGBM and XGBoost models. Left alone, they take columns by position and categories by their codes."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from whybox.data.columns import matching
from whybox.data.frames import is_frame, to_pandas
from whybox.errors import WhyboxError


class LightGBMModel:
    def __init__(self, model: Any) -> None:
        self.model, self.whybox_name = model, f"LightGBM {type(model).__name__}"
        if not hasattr(model, "feature_name") and not hasattr(model, "booster_"):
            raise WhyboxError("Expected a trained model; this LGBMClassifier has not been fitted.")
        booster = getattr(model, "booster_", model)
        self.classes_ = getattr(model, "classes_", None)
        names = booster.feature_name()
        self.n_features_in_ = len(names)
        self.feature_names_in_ = None if names[0] == "Column_0" else names
        self.categories = booster.pandas_categorical or []
        self.categorical = booster.params.get("categorical_feature") or booster.params.get(
            "categorical_column"
        )
        objective = str(booster.params.get("objective"))
        self.output_kind = "probabilities" if re.match("binary|multiclass|softmax", objective) else None

    def __call__(self, X: Any) -> np.ndarray:
        X = _by_name(X, self.feature_names_in_)
        if is_frame(X) and len(X.select_dtypes("category").columns) != len(self.categories):
            # A file holds categories as text or as numbers. LightGBM recodes them once they are categories.
            listed = [each if isinstance(each, str) else X.columns[each] for each in self.categorical or []]
            words = X.select_dtypes(exclude=["number", "bool"]).columns
            X = X.astype(dict.fromkeys([*listed, *words], "category"))
        return self.model.predict_proba(X) if self.classes_ is not None else self.model.predict(X)


class XGBoostModel:
    def __init__(self, model: Any) -> None:
        self.model, self.whybox_name = model, f"XGBoost {type(model).__name__}"
        if hasattr(model, "get_booster") and not model.__sklearn_is_fitted__():
            raise WhyboxError("Expected a trained model; this XGBClassifier has not been fitted.")
        self.booster = model.get_booster() if hasattr(model, "get_booster") else model
        self.classes_ = getattr(model, "classes_", None)
        self.n_features_in_, self.feature_names_in_ = self.booster.num_features(), self.booster.feature_names
        self.categorical = [at for at, kind in enumerate(self.booster.feature_types or []) if kind == "c"]
        self.recodes = hasattr(self.booster, "get_categories") and not self.booster.get_categories().empty()
        objective = json.loads(self.booster.save_config())["learner"]["objective"]["name"]
        self.margins = objective in ("multi:softmax", "binary:logitraw") and self.classes_ is None
        classifies = objective.startswith(("binary:", "multi:"))
        self.output_kind = "logits" if self.margins else "probabilities" if classifies else None

    def __call__(self, X: Any) -> np.ndarray:
        X = _by_name(X, self.feature_names_in_)
        for name in X.columns[self.categorical] if is_frame(X) else ():
            if not isinstance(X[name].dtype, pd.CategoricalDtype):
                X = X.assign(**{name: self._category(X[name])})
        if self.classes_ is not None:
            return self.model.predict_proba(X)
        # A classifier that stopped early answers with its best round, and so does its saved file.
        rounds = (
            int(self.booster.attr("best_iteration") or -1) + 1 if self.booster.attr("scikit_learn") else 0
        )
        kind = "margin" if self.margins else "value"
        return self.booster.inplace_predict(X, iteration_range=(0, rounds), predict_type=kind)

    def _category(self, column: pd.Series) -> pd.Series:
        if not self.recodes:
            raise WhyboxError(
                f"This XGBoost model does not record the categories of {column.name!r}, so their codes are "
                "unknown. Pass a frame with the training categories, or train with XGBoost 3.1 or later."
            )
        if column.dtype.kind == "f":  # whole numbers with empty cells
            return column.astype(pd.CategoricalDtype(np.unique(column.dropna()).astype(int)))
        return column.astype("category")


def _by_name(X: Any, names: list[str] | None) -> Any:
    if not is_frame(X):
        return np.asarray(X)
    frame = to_pandas(X)
    if names is None or list(frame.columns) == names:
        return frame
    return frame[matching(names, frame.columns)].set_axis(names, axis=1)
