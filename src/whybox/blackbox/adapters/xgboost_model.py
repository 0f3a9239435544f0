"""An XGBoost Booster, or one of its scikit-learn estimators."""

import json
import sys
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from whybox.blackbox.adapters.columns import Booster, as_numbers, category_codes
from whybox.blackbox.adapters.protocol import listed_classes
from whybox.errors import WhyboxError, warn
from whybox.io.column_types import ColumnType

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


class XGBoostModel(Booster):
    def __init__(self, model: Any) -> None:
        wrapped = hasattr(model, "get_booster")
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
        kinds = enumerate(booster.feature_types or [])
        types = {at: ColumnType(TYPES[each]) for at, each in kinds if each in TYPES}
        known = {at: each for at, each in self.categories.items() if each is not None}
        types |= {at: ColumnType.of(pd.CategoricalDtype(each)) for at, each in known.items()}
        self.declare(
            f"XGBoost {type(model).__name__}",
            booster.feature_names,
            types | dict.fromkeys(self.garbled, ColumnType("text")),
            kind=kind,
            classes=[0, 1] if kind == "labels" else listed_classes(model) if "multil" not in kind else None,
            threshold=float(expit(CUT)) if role == "classifier" and objective == "binary:logitraw" else None,
            width=booster.num_features(),
        )

    def predict(self, X: Any) -> np.ndarray:
        if self.linear:
            matrix = sys.modules["xgboost"].DMatrix(X, missing=self.missing)
            return self.booster.predict(matrix, output_margin=self.margins, validate_features=False)
        how = {"iteration_range": (0, self.rounds), "predict_type": "margin" if self.margins else "value"}
        return self.booster.inplace_predict(X, **how, missing=self.missing, validate_features=False)

    def categorical(self, frame: pd.DataFrame) -> dict[int, Any]:
        for at in [at for at in self.garbled if self.categories[at] is None]:
            self.categories[at] = _ungarbled(frame.iloc[:, at], self.garbled[at])
        return {at: self._category(frame.iloc[:, at], listed) for at, listed in self.categories.items()}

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
