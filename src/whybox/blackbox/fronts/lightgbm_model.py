"""A LightGBM Booster, or one of its scikit-learn estimators."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whybox.blackbox.declaration import ColumnType, Declaration
from whybox.blackbox.fronts.columns import as_numbers, category_codes, in_order, is_plain_number, with_columns
from whybox.blackbox.fronts.functions import listed_classes
from whybox.blackbox.fronts.lightgbm_categories import Trained, placed, settled
from whybox.errors import WhyboxError
from whybox.io.frames import holds_objects, is_frame

CLASSIFYING = ("binary", "cross_entropy", "multiclass", "multiclassova")
CUSTOM = "This LightGBM model was trained with a custom objective, so it does not say what its scores mean"


class LightGBMModel:
    decide = None

    def __init__(self, model: Any) -> None:
        wrapped = hasattr(model, "get_params")
        if wrapped and not model.__sklearn_is_fitted__():
            raise WhyboxError(f"Expected a trained model; this {type(model).__name__} has not been fitted.")
        self.booster = model.booster_ if wrapped else model
        # From the text, since dump_model writes broken JSON if a name holds a backslash.
        lines = self.booster.model_to_string(num_iteration=1).partition("\nTree=")[0].split("\n")
        header = dict(line.split("=", 1) for line in lines if "=" in line)
        names, objective = self.booster.feature_name(), header.get("objective", "custom").split()[0]
        self.trained = [Trained.of(each) for each in header["feature_infos"].split()]
        self.lists: list[list[Any]] = self.booster.pandas_categorical or []
        self.categories = settled(self.trained, self.lists)
        classes, named = listed_classes(model), names[0] != "Column_0"
        if classes:
            kind = "logits" if objective == "custom" else "probabilities"
        else:
            kind = "probabilities" if objective in CLASSIFYING and not wrapped else "quantity"
        unclear = objective == "custom" and not wrapped
        self.declared = Declaration(
            f"LightGBM {type(model).__name__}",
            kind=None if unclear else kind,
            unclear=CUSTOM if unclear else None,
            one_against_all=objective == "multiclassova",
            classes=classes,
            columns=names if named else None,
            respelled=True,
            column_types=self._types(names) if named else None,
            width=len(names),
        )

    def __call__(self, X: Any) -> np.ndarray:
        if sparse.issparse(X):
            return self.booster.predict(sparse.csr_matrix(X, dtype=np.float64))
        return self.booster.predict(self.conformed(X) if is_frame(X) or holds_objects(X) else np.asarray(X))

    def conformed(self, X: Any) -> pd.DataFrame:
        """The model's columns, as numbers and as the categories that it was trained on."""
        frame = in_order(X, self.declared.columns, self.declared.width)
        if len(self.categories) < len(self.lists):
            self.categories = placed(self.trained, self.lists, frame)
        columns = {
            at: pd.Categorical.from_codes(category_codes(frame.iloc[:, at], listed), listed)
            for at, listed in self.categories.items()
        }
        others = [
            at for at, dtype in enumerate(frame.dtypes) if at not in columns and not is_plain_number(dtype)
        ]
        return with_columns(frame, columns | {at: as_numbers(frame.iloc[:, at]) for at in others})

    def _types(self, names: list[str]) -> dict[str, ColumnType]:
        types: dict[str, ColumnType] = {}
        unplaced = self.lists if len(self.categories) < len(self.lists) else []
        for at, (name, trained) in enumerate(zip(names, self.trained, strict=True)):
            if at in self.categories:
                types[name] = pd.CategoricalDtype(self.categories[at], ordered=not trained.codes)
            elif any(trained.may_code(listed) for listed in unplaced):
                types |= {name: "text"} if trained.codes else {}  # as text, no spelling is lost
            elif trained.codes:
                types[name] = pd.CategoricalDtype(trained.codes)
            elif trained.span not in (None, (0, 1)):  # these may be truth values
                types[name] = "number"
        return types
