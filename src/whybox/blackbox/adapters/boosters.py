"""What the gradient boosters share. Left alone, they take columns by position and categories by code."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whybox.blackbox.adapters.columns import as_numbers, in_order, is_plain_number, with_columns
from whybox.blackbox.adapters.protocol import Declaration, ModelAdapter
from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.frames import is_frame


class Booster(ModelAdapter):
    takes_words = False  # so that even an array of numbers must be conformed

    def __call__(self, X: Any) -> np.ndarray:
        if sparse.issparse(X):  # never dense: to XGBoost an absent cell is missing, not 0
            return self.predict(sparse.csr_matrix(X, dtype=np.float64))
        objects = isinstance(X, np.ndarray) and X.dtype.kind in "OU"
        return self.predict(
            self.conformed(X) if is_frame(X) or objects or self.takes_words else np.asarray(X)
        )

    def conformed(self, X: Any) -> pd.DataFrame:
        """Return the model's columns, as numbers and as the categories that it was trained on."""
        frame = in_order(X, self.declared.columns, self.declared.width)
        columns = self.categorical(frame)
        others = [
            at for at, dtype in enumerate(frame.dtypes) if not (at in columns or is_plain_number(dtype))
        ]
        return with_columns(frame, columns | {at: as_numbers(frame.iloc[:, at]) for at in others})

    @abstractmethod
    def categorical(self, frame: pd.DataFrame) -> dict[int, Any]:
        """Return the columns that hold no numbers, by position, as the library takes them."""

    @abstractmethod
    def predict(self, X: Any) -> np.ndarray: ...


def declaration(
    name: str, columns: list[str] | None, types: dict[int, ColumnType], **said: Any
) -> Declaration:
    """`types` go by position. A booster's file may have respelled its `columns`."""
    by_name = {columns[at]: each for at, each in types.items()} if columns else {}
    return Declaration(name, columns=columns, respelled=True, column_types=by_name, **said)


def check_fitted(model: Any) -> None:
    for method in ("__sklearn_is_fitted__", "is_fitted"):
        if hasattr(model, method) and not getattr(model, method)():
            raise WhyboxError(f"Expected a trained model; this {type(model).__name__} has not been fitted.")
