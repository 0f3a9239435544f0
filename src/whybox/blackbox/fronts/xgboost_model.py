"""An XGBoost Booster, or one of its scikit-learn estimators."""

import json
import sys
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from whybox.blackbox.declaration import ColumnType, Declaration
from whybox.blackbox.fronts.columns import as_numbers, category_codes, in_order, is_plain_number, with_columns
from whybox.blackbox.fronts.functions import listed_classes
from whybox.errors import WhyboxError, warn
from whybox.io.frames import holds_objects, is_frame

KINDS = {
    "binary:logistic": "probabilities",
    "reg:logistic": "probabilities",
    "multi:softprob": "probabilities",
    "binary:logitraw": "logits",
    "multi:softmax": "logits",
    "binary:hinge": "labels",
}
TYPES = {"int": "integer", "float": "number", "q": "number"}
CUT = 0.5  # XGBClassifier cuts whatever its objective gives at this value, even a raw margin


class XGBoostModel:
    decide = None

    def __init__(self, model: Any) -> None:
        wrapped = hasattr(model, "get_booster")
        if wrapped and not model.__sklearn_is_fitted__():
            raise WhyboxError(f"Expected a trained model; this {type(model).__name__} has not been fitted.")
        self.booster = booster = model.get_booster() if wrapped else model
        self.missing = model.missing if wrapped else np.nan
        learner = json.loads(booster.save_config())["learner"]
        self.linear = learner["gradient_booster"]["name"] == "gblinear"
        self.rounds = 0 if self.linear else int(booster.attr("best_iteration") or -1) + 1
        role = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
        if wrapped:
            role = "classifier" if hasattr(model, "predict_proba") else "regressor"
        if role is None and 0 < self.rounds < booster.num_boosted_rounds():
            warn(
                f"This Booster stopped early, so it is asked at its best round, {self.rounds} of "
                f"{booster.num_boosted_rounds()}. For all, call booster.set_attr(best_iteration=None) first."
            )
        objective = learner["objective"]["name"]
        kind = KINDS.get(objective, "probabilities" if role == "classifier" else "quantity")
        kind = kind if role in (None, "classifier") else "quantity"
        self.margins = kind == "logits"
        if kind != "quantity" and int(learner["learner_model_param"]["num_target"]) > 1:
            kind = "multilabel-logits" if self.margins else "multilabel"
        self.categories, self.garbled = _categories(booster)
        self.declared = Declaration(
            f"XGBoost {type(model).__name__}",
            kind=kind,
            classes=[0, 1] if kind == "labels" else listed_classes(model) if "multil" not in kind else None,
            threshold=float(expit(CUT)) if role == "classifier" and objective == "binary:logitraw" else None,
            columns=booster.feature_names,
            respelled=True,
            column_types=self._types(),
            width=booster.num_features(),
        )

    def __call__(self, X: Any) -> np.ndarray:
        if sparse.issparse(X):
            X = sparse.csr_matrix(X)  # never dense: to XGBoost an absent cell is missing, not 0
        else:
            X = self.conformed(X) if is_frame(X) or holds_objects(X) else np.asarray(X)
        if self.linear:
            matrix = sys.modules["xgboost"].DMatrix(X, missing=self.missing)
            return self.booster.predict(matrix, output_margin=self.margins, validate_features=False)
        return self.booster.inplace_predict(
            X,
            iteration_range=(0, self.rounds),
            predict_type="margin" if self.margins else "value",
            missing=self.missing,
            validate_features=False,
        )

    def conformed(self, X: Any) -> pd.DataFrame:
        """The model's columns, as numbers and as the categories that it was trained on."""
        frame = in_order(X, self.declared.columns, self.declared.width)
        for at in [at for at in self.garbled if self.categories[at] is None]:
            self.categories[at] = _ungarbled(frame.iloc[:, at], self.garbled[at])
        columns = {at: self._category(frame.iloc[:, at], listed) for at, listed in self.categories.items()}
        others = [
            at for at, dtype in enumerate(frame.dtypes) if at not in columns and not is_plain_number(dtype)
        ]
        return with_columns(frame, columns | {at: as_numbers(frame.iloc[:, at]) for at in others})

    def _category(self, column: pd.Series, listed: pd.Index | None) -> Any:
        if listed is None:
            if isinstance(column.dtype, pd.CategoricalDtype):
                return column
            if self.declared.columns is None:  # trained on an array of codes
                return as_numbers(column)
            raise WhyboxError(
                f"This XGBoost model does not record the categories of {column.name!r}, so their codes are "
                "unknown. Pass a frame with the training categories, or train with XGBoost 3.1 or later."
            )
        codes = category_codes(column, listed.tolist())
        if len(new := column[(codes < 0) & column.notna().to_numpy()]):
            raise WhyboxError(f"The XGBoost model knows no category {new.tolist()[0]!r} in {column.name!r}.")
        return pd.Categorical.from_codes(codes, listed)

    def _types(self) -> dict[str, ColumnType] | None:
        names, kinds = self.booster.feature_names, self.booster.feature_types
        if not names or not kinds:
            return None
        known: dict[str, ColumnType] = {
            names[at]: pd.CategoricalDtype(each) for at, each in self.categories.items() if each is not None
        }
        known |= {names[at]: "text" for at in self.garbled}
        return {name: TYPES[kind] for name, kind in zip(names, kinds, strict=True) if kind in TYPES} | known


def _categories(booster: Any) -> tuple[dict[int, pd.Index | None], dict[int, list[bytes]]]:
    """By each categorical column's position: what XGBoost 3.1 and later record, and what they garble."""
    positions = [at for at, kind in enumerate(booster.feature_types or []) if kind == "c"]
    if not positions or not hasattr(booster, "get_categories") or booster.get_categories().empty():
        return dict.fromkeys(positions), {}
    recorded = [each for _, each in booster.get_categories(export_to_arrow=True).to_arrow()]
    texts = {at: recorded[at].cast("binary").to_pylist() for at in positions if recorded[at].type == "string"}
    garbled = {at: each for at, each in texts.items() if not b"".join(each).isascii()}
    return {at: None if at in garbled else pd.Index(recorded[at].to_pandas()) for at in positions}, garbled


def _ungarbled(column: pd.Series, recorded: list[bytes]) -> pd.Index:
    """The column's own categories, if they give the record: XGBoost cuts bytes by lengths in characters."""
    listed = column.astype("category").cat.categories
    names = list(map(str, listed))
    joined, ends = "".join(names).encode(), np.cumsum([0, *map(len, names)])
    if recorded not in ([joined[a:b] for a, b in pairwise(ends)], [each.encode() for each in names]):
        raise WhyboxError(
            f"XGBoost does not record categories with accents or other scripts whole, as in {column.name!r}. "
            "Give that column the categories of training, in their order, or pass rows that hold them all."
        )
    return listed
