"""A frame's columns as plain arrays, read when first needed, and edited arrays as that frame again."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from whybox.core.features import Kind
from whybox.errors import WhyboxError, absent
from whybox.maths.hashing import mix, row_keys
from whybox.maths.magnitudes import SAMPLE, TRIALS

CELLS_AT_ONCE = 2**21  # which bounds the memory


@dataclass(eq=False)
class Cells:
    """Columns by their names as text. An empty cell is NaN among floats, and None among objects."""

    source: "pd.DataFrame | Cells"
    labels: dict[str, Any]
    size: int
    like: "Cells | None" = None
    rows: np.ndarray | None = None  # positions in a source of cells; None for all
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: pd.DataFrame, like: "Cells | None" = None) -> "Cells":
        """The kinds are those that `like` has, so that they do not depend on which rows are here."""
        return cls(frame, labels_of(frame), len(frame), like)

    def kind(self, name: str) -> Kind:
        if name not in self.labels:
            raise absent("column", name, self.labels)
        if self.like and name in self.like.labels:
            return self.like.kind(name)
        if name not in self.kinds:
            self.kinds[name] = Kind.of(self.source[self.labels[name]])
        return self.kinds[name]

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.arrays:
            if isinstance(self.source, Cells):
                self.arrays[name] = self.source[name] if self.rows is None else self.source[name][self.rows]
            else:
                self.arrays[name] = _array(self.kind(name), self.source[self.labels[name]])
        return self.arrays[name]

    @cached_property
    def plain(self) -> list[str]:
        """The columns that hold numbers, flags, dates or text."""
        return [name for name in self.labels if self.kind(name).name != "other"]

    def is_amount(self, name: str, levels: int = 2) -> bool:
        """Whether a column holds amounts or times, and more than so many different ones."""
        parts = (self[name][:TRIALS], self[name]) if self.kind(name).measured else ()  # the first is quicker
        return any(len(pd.unique(each[~np.isnan(each)])) > levels for each in parts)

    def take(self, rows: np.ndarray) -> "Cells":
        """The rows at these positions."""
        return Cells(self, self.labels, len(rows), self, rows)

    def sample(self) -> "Cells":
        return self.take(scattered(self.size, SAMPLE))

    def put(self, new: Mapping[str, np.ndarray], rows: np.ndarray | None = None) -> "Cells":
        """A copy with other values in some columns, of these rows or of all, at those columns' precision."""
        arrays = {n: np.asarray(new[n], self[n].dtype) if rows is None else self[n].copy() for n in new}
        for name in () if rows is None else new:
            arrays[name][rows] = new[name]
        return Cells(self, self.labels, self.size, self, None, arrays)

    def differs(self, other: "Cells", names: Iterable[str]) -> np.ndarray:
        """For each row, whether any of these cells is another in `other`."""
        found = np.zeros(self.size, dtype=bool)
        for name in names:
            mine, theirs = self[name], other[name]
            if mine is not theirs:
                found |= (mine != theirs) & ((mine == mine) | (theirs == theirs))
        return found

    def complete(self, names: Iterable[str]) -> np.ndarray:
        """For each row, whether none of these cells is empty or infinite."""
        return np.all([(np.isfinite if self.kind(n).numeric else pd.notna)(self[n]) for n in names], axis=0)

    def codes(self, names: Iterable[str]) -> np.ndarray:
        """A number for each combination of these cells, in order of appearance."""
        return pd.factorize(row_keys(np.column_stack([pd.factorize(self[name])[0] for name in names])))[0]

    def commonest(self, names: Iterable[str]) -> np.ndarray:
        """The first row of each combination of these cells, the commonest first."""
        _, first, counts = np.unique(self.codes(names), return_index=True, return_counts=True)
        return first[np.argsort(-counts, kind="stable")]

    def written(self, frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
        """`frame` with these columns' changed cells. A dtype widens only if it cannot hold one."""
        result, old, dtypes = frame.copy(deep=False), Cells.of(frame, self), frame.dtypes
        for name in names:
            label, values = old.labels[name], self[name]
            if values.dtype.kind == "f" and dtypes[label] == values.dtype:
                result[label] = values  # floats need no conversion, so the whole column is quickest
            elif (changed := self.differs(old, [name])).any():
                result[label] = _put(frame[label], changed, values[changed], self.kind(name))
        return result

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({label: _series(self[n], self.kind(n)) for n, label in self.labels.items()})


def excerpt(frame: pd.DataFrame, rows: np.ndarray, names: list[str]) -> pd.DataFrame:
    """Some rows and columns for a run to keep, without their index."""
    labels = labels_of(frame)
    return frame[[labels[name] for name in names]].iloc[rows].set_axis(names, axis=1).reset_index(drop=True)


def positions(values: Any, among: list[Any]) -> np.ndarray:
    """Of each value in a list; NaN if it is not there."""
    places = {each: at for at, each in enumerate(among)}
    return np.fromiter(map(places.get, np.atleast_1d(values).tolist(), repeat(np.nan)), float)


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


def _array(kind: Kind, column: pd.Series) -> np.ndarray:
    if not kind.numeric and isinstance(column.dtype, pd.CategoricalDtype):
        return np.append(column.dtype.categories.to_numpy(object), [None])[column.cat.codes]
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


def _series(values: np.ndarray, kind: Kind) -> pd.Series:
    new = pd.Series(values, dtype=values.dtype)
    if kind.name == "date":
        return pd.to_datetime(new.round().astype("Int64"), unit="us", utc=True).dt.tz_convert(kind.zone)
    return new.map({0: False, 1: True}) if kind.name == "flag" else new


def _put(column: pd.Series, changed: np.ndarray, values: np.ndarray, kind: Kind) -> pd.Series:
    new = _series(values, kind)
    if kind.name == "date" and infer_dtype(column) == "date":
        new = new.dt.date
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
