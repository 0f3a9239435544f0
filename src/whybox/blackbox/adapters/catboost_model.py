"""A CatBoost model, trained here or opened from a file."""

import json
import sys
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from whybox.blackbox.adapters.columns import TRUTH, Booster, as_text, number_in
from whybox.blackbox.adapters.protocol import listed_classes
from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.frames import with_columns

MULTILABEL = ("MultiLogloss", "MultiCrossEntropy")
LOG_LINK = ("Poisson", "Tweedie")
UNSAID = "This CatBoost model does not record a known loss function, so it does not say what its scores mean"


class CatBoostModel(Booster):
    def __init__(self, model: Any) -> None:
        self.model, metadata = model, dict(model.get_metadata())
        self.loss = json.loads(metadata.get("params", "{}")).get("loss_function", {}).get("type", "")
        self.words = sorted([*model.get_cat_feature_indices(), *model.get_text_feature_indices()])
        self.vectors, self.takes_words = model.get_embedding_feature_indices(), bool(self.words)
        classes, names = listed_classes(model), model.feature_names_
        classifies = bool(classes) or hasattr(model, "predict_proba")
        self.link = "Probability" if classifies else "Exponent" if self.loss in LOG_LINK else "RawFormulaVal"
        kind = "multilabel" if self.loss in MULTILABEL else "probabilities" if classifies else "quantity"
        unclear = type(model).__name__ == "CatBoost" and not classes and "User" in (self.loss or "User")
        threshold = metadata.get("binclass_probability_threshold")
        named = names != [str(at) for at in range(len(names))]
        # A column that is cut only between 0 and 1 may hold truth values.
        types = {at: ColumnType("number") for at, cuts in model.get_borders().items() if set(cuts) - {0.5}}
        self.declare(
            type(model).__name__,
            names if named else None,
            types | dict.fromkeys(self.words, ColumnType("text")),
            kind=kind,
            unclear=UNSAID if unclear else None,
            one_against_all=self.loss == "MultiClassOneVsAll",
            classes=classes,
            threshold=None if threshold is None or float(threshold) == 0.5 else float(threshold),
            width=len(names),
        )

    def categorical(self, frame: pd.DataFrame) -> dict[int, Any]:
        words = {at: _words(frame.iloc[:, at]) for at in self.words}
        return words | {at: frame.iloc[:, at] for at in self.vectors}

    def conformed(self, X: Any) -> pd.DataFrame:
        return reduce(self._with_truth_values, self.words, super().conformed(X))

    def _with_truth_values(self, frame: pd.DataFrame, at: int) -> pd.DataFrame:
        """CatBoost knows True as "1". So "True" from a file becomes that, unless the model knows the word."""
        cells = frame.iloc[:, at]
        if not all(cell.casefold() in TRUTH for cell in cells.unique()):
            return frame
        unseen = with_columns(frame, {cells.name: cells + " unseen"})
        if not np.array_equal(self.predict(frame), self.predict(unseen)):
            return frame
        return with_columns(frame, {cells.name: _words(cells.map(number_in))})

    def predict(self, X: Any) -> np.ndarray:
        X = X.set_axis(self.model.feature_names_, axis=1) if isinstance(X, pd.DataFrame) else X
        # A ranker's own predict takes no prediction_type.
        answers = sys.modules["catboost"].CatBoost.predict(self.model, X, prediction_type=self.link)
        return answers[:, 0] if self.loss == "RMSEWithUncertainty" else answers


def _words(column: pd.Series) -> pd.Series:
    if column.isna().any():
        raise WhyboxError(f"CatBoost takes no empty category in {column.name!r}. Fill them as in training.")
    if all(isinstance(cell, bool | np.bool_) for cell in column.unique()):
        column = column.astype(bool).astype(int)
    return pd.Series(as_text(column), column.index, dtype=object)
