"""A frame's columns as plain arrays, read when first needed, and edited arrays as that frame again."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from whybox.errors import WhyboxError, absent
from whybox.maths.hashing import mix

FEWEST_NAMED = 10  # rows: to name a category or a group that has fewer may be to name a person
KINDS = {
    **dict.fromkeys(("floating", "integer", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "date"),
    **{"boolean": "flag", "string": "text", "empty": "text"},
}


class Kind(NamedTuple):
    """`name` is "number", "flag", "date", "text" or "other"."""

    name: str
    zone: Any = None
    order: list[Any] | None = None  # an ordered category's values
    categorical: bool = False

    @classmethod
    def of(cls, column: pd.Series) -> "Kind":
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels = column.cat.categories
            order = levels.tolist() if column.cat.ordered else None
            return cls.of(levels.to_series())._replace(order=order, categorical=True)
        return cls(KINDS.get(infer_dtype(column), "other"), getattr(column.dtype, "tz", None))

    @property
    def numeric(self) -> bool:
        """Whether the array holds floats: a flag is 0 or 1, and a date is microseconds since 1970."""
        return self.name in ("number", "flag", "date")


class Cells(ABC):
    """Columns by their names as text. An empty cell is NaN among floats, and None among objects."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._arrays: dict[str, np.ndarray] = {}

    @staticmethod
    def of(frame: pd.DataFrame, like: "Cells | None" = None) -> "Cells":
        """The kinds are those of `like`, if given, so that they do not depend on which rows are here."""
        return _FrameCells(frame, like)

    @abstractmethod
    def kind(self, name: str) -> Kind: ...

    @abstractmethod
    def _load(self, name: str) -> np.ndarray: ...

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._arrays:
            self._arrays[name] = self._load(name)
        return self._arrays[name]

    def take(self, rows: np.ndarray) -> "Cells":
        """The rows at these positions."""
        return _View(self, rows)

    def put(self, new: Mapping[str, np.ndarray]) -> "Cells":
        """A copy with other values in some columns, at the precision that those columns have."""
        copy = _View(self, None)
        copy._arrays = {name: np.asarray(values, self[name].dtype) for name, values in new.items()}
        return copy

    def differs(self, other: "Cells", names: Iterable[str]) -> np.ndarray:
        """For each row, whether any of these cells is another in `other`."""
        found = np.zeros(self.size, dtype=bool)
        for name in names:
            mine, theirs = self[name], other[name]
            if mine is not theirs:
                found |= (mine != theirs) & ((mine == mine) | (theirs == theirs))
        return found

    def written(self, frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
        """`frame` with these columns' changed cells. A dtype widens only if it cannot hold one."""
        result, labels, old = frame.copy(deep=False), labels_of(frame), Cells.of(frame, self)
        for name in names:
            changed = self.differs(old, [name])
            if changed.any():
                result[labels[name]] = _put(
                    frame[labels[name]], changed, self[name][changed], self.kind(name)
                )
        return result


class _FrameCells(Cells):
    def __init__(self, frame: pd.DataFrame, like: Cells | None) -> None:
        super().__init__(len(frame))
        self._frame, self._like, self._labels = frame, like, labels_of(frame)
        self._kinds: dict[str, Kind] = {}

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            self._kinds[name] = self._like.kind(name) if self._like else Kind.of(self._column(name))
        return self._kinds[name]

    def _load(self, name: str) -> np.ndarray:
        return _array(self._column(name), self.kind(name))

    def _column(self, name: str) -> pd.Series:
        if name not in self._labels:
            raise absent("column", name, self._labels)
        return self._frame[self._labels[name]]


class _View(Cells):
    def __init__(self, whole: Cells, rows: np.ndarray | None) -> None:
        super().__init__(whole.size if rows is None else len(rows))
        self._whole, self._rows = whole, rows

    def kind(self, name: str) -> Kind:
        return self._whole.kind(name)

    def _load(self, name: str) -> np.ndarray:
        return self._whole[name] if self._rows is None else self._whole[name][self._rows]


def with_texts(frame: pd.DataFrame, column: Any, texts: np.ndarray) -> pd.DataFrame:
    """`frame` with these texts in a column, but for those that are None."""
    result, changed = frame.copy(deep=False), pd.notna(texts)
    result[column] = _put(frame[column], changed, texts[changed], Kind("text"))
    return result


def labels_of(frame: pd.DataFrame) -> dict[str, Any]:
    """The frame's column labels, by their text."""
    return {str(label): label for label in frame.columns}


def scattered(size: int, most: int) -> np.ndarray:
    """Up to `most` positions among `size`, in an order that looks random and is always the same."""
    return np.argsort(mix(np.arange(1, size + 1, dtype=np.uint64)))[:most]


def microseconds(dates: Any) -> np.ndarray:
    dates = pd.DatetimeIndex(dates).as_unit("us")
    return np.where(dates.isna(), np.nan, dates.asi8)


def _array(column: pd.Series, kind: Kind) -> np.ndarray:
    if not kind.numeric:
        return column.astype(object).to_numpy(dtype=object, na_value=None)
    try:
        if kind.name == "date":
            return microseconds(column)
        single = str(column.dtype).lower() == "float32"
        plain = column.astype(object) if isinstance(column.dtype, pd.CategoricalDtype) else column
        return plain.to_numpy(dtype=np.float32 if single else np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise WhyboxError(f"Expected each cell of {column.name!r} to be a {kind.name}: {error}.") from error


def _put(column: pd.Series, changed: np.ndarray, values: np.ndarray, kind: Kind) -> pd.Series:
    new = pd.Series(values, dtype=values.dtype)
    if kind.name == "date":
        new = pd.to_datetime(new.round().astype("Int64"), unit="us", utc=True).dt.tz_convert(kind.zone)
        new = new.dt.date if infer_dtype(column) == "date" else new
    elif kind.name == "flag":
        new = new.map({0: False, 1: True})
    if isinstance(column.dtype, pd.CategoricalDtype):
        unseen = pd.Index(new.dropna().unique()).difference(column.cat.categories)
        column = column.cat.add_categories(unseen) if len(unseen) else column
    elif column.dtype.kind in "iub" and not _fits(values, column.dtype):
        column = column.astype(np.float64 if kind.numeric else object)
    elif not kind.numeric and column.dtype.kind == "f":
        column = column.astype(object)
    array = column.array.copy()
    array[changed] = new.astype(column.dtype).array
    return pd.Series(array, column.index, dtype=column.dtype)


def _fits(values: np.ndarray, dtype: Any) -> bool:
    if values.dtype == object:
        return False
    known = values if isinstance(dtype, np.dtype) else values[~np.isnan(values)]
    with np.errstate(invalid="ignore"):
        return bool((known.astype(getattr(dtype, "numpy_dtype", dtype)) == known).all())
