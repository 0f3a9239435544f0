"""A frame's columns in the order and the types that a model's schema gives, and the boosters that need it."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from whybox.blackbox.adapters.protocol import Declaration, ModelAdapter
from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.columns import matching
from whybox.io.frames import is_frame, to_pandas, with_columns

TRUTH = {"true": 1.0, "false": 0.0}


def in_order(X: Any, names: list[str] | None, width: int | None = None) -> pd.DataFrame:
    """The columns of these `names`, under their own. With no names, all of them, which must be `width`."""
    frame = to_pandas(X)
    if names is None:
        if width not in (None, frame.shape[1]):
            raise WhyboxError(f"Expected the {width} columns that the model takes, got {frame.shape[1]}.")
        return frame
    if set(names) <= set(own := frame.columns.tolist()):
        return frame if own == names else frame[names]
    held = {str(name): at for at, name in enumerate(frame.columns)}
    # XGBoost joins the levels of a column's name with spaces.
    held |= {" ".join(map(str, name)): at for at, name in enumerate(frame.columns) if isinstance(name, tuple)}
    return frame.iloc[:, [held[name] for name in matching(names, held)]]


def is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def as_numbers(column: pd.Series) -> np.ndarray:
    """Floats, with NaN for what is missing."""
    if types.is_numeric_dtype(column):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, seen = pd.factorize(column)
    numbers = [number_in(cell) for cell in seen]
    if None in numbers:
        raise WhyboxError(f"The model takes numbers in {column.name!r}, got {seen[numbers.index(None)]!r}.")
    return np.array([*numbers, np.nan])[codes]


def as_text(column: pd.Series) -> np.ndarray:
    """Text, with "" for what is missing, and "1" for a whole number that a gap has made a float."""
    codes, seen = pd.factorize(column)
    whole = all(isinstance(cell, float | np.floating) and float(cell).is_integer() for cell in seen)
    return np.array([*(str(int(cell) if whole else cell) for cell in seen), ""], dtype=object)[codes]


def category_codes(column: pd.Series, categories: Sequence[Any]) -> np.ndarray:
    """Each cell's position among `categories`, or -1. A file may have turned "01" into 1, or 1 into "1"."""
    exact = {category: code for code, category in enumerate(categories)}
    spelled: dict[tuple[bool, float | None], list[int]] = {}
    for code, category in enumerate(categories):
        spelled.setdefault((isinstance(category, str), number_in(category)), []).append(code)

    def code_of(cell: Any) -> int:
        if cell in exact or (number := number_in(cell)) is None:
            return exact.get(cell, -1)
        found = spelled.get((not isinstance(cell, str), number), [-1])
        if len(found) > 1:
            raise WhyboxError(
                f"{cell!r} in {column.name!r} may be any of the model's categories "
                f"{[categories[code] for code in found]}. Read that column as text."
            )
        return found[0]

    codes, seen = pd.factorize(column)
    return np.array([*map(code_of, seen), -1])[codes]


def number_in(cell: Any) -> float | None:
    with suppress(TypeError, ValueError):
        return float(TRUTH.get(cell.casefold(), cell) if isinstance(cell, str) else cell)
    return None


class Booster(ModelAdapter):
    takes_words = False  # so that even an array of numbers must be conformed

    def declare(self, name: str, columns: Any, types: dict[int, ColumnType], **said: Any) -> None:
        """`types` go by position. A booster's file may have respelled its `columns`."""
        by_name = {columns[at]: each for at, each in types.items()} if columns else {}
        said |= {"kind": None} if said.get("unclear") else {}
        self.declared = Declaration(name, columns=columns, respelled=True, column_types=by_name, **said)

    def __call__(self, X: Any) -> np.ndarray:
        if sparse.issparse(X):  # never dense: to XGBoost an absent cell is missing, not 0
            return self.predict(sparse.csr_matrix(X, dtype=np.float64))
        objects = is_frame(X) or (isinstance(X, np.ndarray) and X.dtype.kind in "OU")
        return self.predict(self.conformed(X) if objects or self.takes_words else np.asarray(X))

    def conformed(self, X: Any) -> pd.DataFrame:
        """Return the model's columns, as numbers and as the categories that it was trained on."""
        frame = in_order(X, self.declared.columns, self.declared.width)
        columns = self.categorical(frame)
        others = [at for at, dtype in enumerate(frame.dtypes) if not (is_plain(dtype) or at in columns)]
        columns |= {at: as_numbers(frame.iloc[:, at]) for at in others}
        return with_columns(frame, {frame.columns[at]: each for at, each in columns.items()})

    @abstractmethod
    def categorical(self, frame: pd.DataFrame) -> dict[int, Any]:
        """Return the columns that hold no numbers, by position, as the library takes them."""

    @abstractmethod
    def predict(self, X: Any) -> np.ndarray: ...
