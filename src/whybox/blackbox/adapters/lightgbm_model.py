"""A LightGBM Booster, or one of its scikit-learn estimators."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.blackbox.adapters.boosters import Booster, declaration
from whybox.blackbox.adapters.columns import (
    category_codes,
)
from whybox.blackbox.adapters.functions import listed_classes
from whybox.blackbox.adapters.lightgbm_categories import Trained, placed, settled
from whybox.io.column_types import ColumnType

CLASSIFYING = ("binary", "cross_entropy", "multiclass", "multiclassova")
CUSTOM = "This LightGBM model was trained with a custom objective, so it does not say what its scores mean"


class LightGBMModel(Booster):
    def __init__(self, model: Any) -> None:
        wrapped = hasattr(model, "get_params")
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
        self.declared = declaration(
            f"LightGBM {type(model).__name__}",
            names if named else None,
            self._types(),
            kind=None if unclear else kind,
            unclear=CUSTOM if unclear else None,
            one_against_all=objective == "multiclassova",
            classes=classes,
            width=len(names),
        )

    def predict(self, X: Any) -> np.ndarray:
        return self.booster.predict(X)

    def categorical(self, frame: pd.DataFrame) -> dict[int, Any]:
        if len(self.categories) < len(self.lists):
            self.categories = placed(self.trained, self.lists, frame)
        return {
            at: pd.Categorical.from_codes(category_codes(frame.iloc[:, at], listed), listed)
            for at, listed in self.categories.items()
        }

    def _types(self) -> dict[int, ColumnType]:
        types = {}
        unplaced = self.lists if len(self.categories) < len(self.lists) else []
        for at, trained in enumerate(self.trained):
            if at in self.categories:
                types[at] = ColumnType.of(pd.CategoricalDtype(self.categories[at], ordered=not trained.codes))
            elif any(trained.may_code(listed) for listed in unplaced):
                types |= {at: ColumnType("text")} if trained.codes else {}  # as text, no spelling is lost
            elif trained.codes:
                types[at] = ColumnType.of(pd.CategoricalDtype(trained.codes))
            elif trained.span not in (None, (0, 1)):  # these may be truth values
                types[at] = ColumnType("number")
        return types
