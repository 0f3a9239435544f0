"""A CatBoost model, trained here or opened from a file."""

import json
import sys
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whybox.blackbox.declaration import ColumnType, Declaration
from whybox.blackbox.fronts.columns import (
    TRUTH,
    as_numbers,
    as_text,
    in_order,
    is_plain_number,
    number_in,
    with_columns,
)
from whybox.blackbox.fronts.functions import listed_classes
from whybox.errors import WhyboxError
from whybox.io.frames import holds_objects, is_frame

MULTILABEL = ("MultiLogloss", "MultiCrossEntropy")
LOG_LINK = ("Poisson", "Tweedie")
UNSAID = "This CatBoost model does not record a known loss function, so it does not say what its scores mean"


class CatBoostModel:
    decide = None

    def __init__(self, model: Any) -> None:
        if not model.is_fitted():
            raise WhyboxError(f"Expected a trained model; this {type(model).__name__} has not been fitted.")
        self.model, metadata = model, dict(model.get_metadata())
        self.loss = json.loads(metadata.get("params", "{}")).get("loss_function", {}).get("type", "")
        self.words = sorted([*model.get_cat_feature_indices(), *model.get_text_feature_indices()])
        self.vectors = model.get_embedding_feature_indices()
        classes, names = listed_classes(model), model.feature_names_
        classifies = bool(classes) or hasattr(model, "predict_proba")
        self.link = "Probability" if classifies else "Exponent" if self.loss in LOG_LINK else "RawFormulaVal"
        kind = "multilabel" if self.loss in MULTILABEL else "probabilities" if classifies else "quantity"
        unclear = (
            type(model).__name__ == "CatBoost" and not classes and (not self.loss or "User" in self.loss)
        )
        threshold = metadata.get("binclass_probability_threshold")
        named = names != [str(at) for at in range(len(names))]
        self.declared = Declaration(
            type(model).__name__,
            kind=None if unclear else kind,
            unclear=UNSAID if unclear else None,
            one_against_all=self.loss == "MultiClassOneVsAll",
            classes=classes,
            threshold=None if threshold is None or float(threshold) == 0.5 else float(threshold),
            columns=names if named else None,
            respelled=True,
            column_types=self._types(names) if named else None,
            width=len(names),
        )

    def __call__(self, X: Any) -> np.ndarray:
        if sparse.issparse(X):
            X = sparse.csr_matrix(X)
        elif is_frame(X) or holds_objects(X) or self.words:
            X = self.conformed(X)
        else:
            X = np.asarray(X)
        answers = self._predict(X)
        return answers[:, 0] if self.loss == "RMSEWithUncertainty" else answers

    def conformed(self, X: Any) -> pd.DataFrame:
        """The model's columns, as numbers and as the text by which it knows a category."""
        frame = in_order(X, self.declared.columns, self.declared.width)
        columns = {at: _words(frame.iloc[:, at]) for at in self.words}
        kept = {*self.words, *self.vectors}
        others = [
            at for at, dtype in enumerate(frame.dtypes) if at not in kept and not is_plain_number(dtype)
        ]
        frame = with_columns(frame, columns | {at: as_numbers(frame.iloc[:, at]) for at in others})
        for at in self.words:
            frame = self._with_truth_values(frame, at)
        return frame

    def _with_truth_values(self, frame: pd.DataFrame, at: int) -> pd.DataFrame:
        """CatBoost knows True as "1". So "True" from a file becomes that, unless the model knows the word."""
        cells = frame.iloc[:, at]
        if not all(cell.casefold() in TRUTH for cell in cells.unique()):
            return frame
        unseen = with_columns(frame, {at: cells + " unseen"})
        if not np.array_equal(self._predict(frame), self._predict(unseen)):
            return frame
        return with_columns(frame, {at: _words(cells.map(number_in))})

    def _predict(self, X: Any) -> np.ndarray:
        X = X.set_axis(self.model.feature_names_, axis=1) if isinstance(X, pd.DataFrame) else X
        # A ranker's own predict takes no prediction_type.
        return sys.modules["catboost"].CatBoost.predict(self.model, X, prediction_type=self.link)

    def _types(self, names: list[str]) -> dict[str, ColumnType]:
        # A column that is cut only between 0 and 1 may hold truth values.
        numbers = [at for at, cuts in self.model.get_borders().items() if set(cuts) - {0.5}]
        return {names[at]: "number" for at in numbers} | {names[at]: "text" for at in self.words}


def _words(column: pd.Series) -> pd.Series:
    if column.isna().any():
        raise WhyboxError(
            f"CatBoost takes no empty cell among the categories of {column.name!r}. Fill them as in training."
        )
    if all(isinstance(cell, bool | np.bool_) for cell in column.unique()):
        column = column.astype(bool).astype(int)
    return pd.Series(as_text(column), column.index, dtype=object)
