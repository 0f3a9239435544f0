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
from whybox.io.frames import column_arrays, from_arrays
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
        if name not in self.kinds:
            if name not in self.labels:
                raise absent("column", name, self.labels)
            like = self.like if self.like and name in self.like.labels else None
            self.kinds[name] = like.kind(name) if like else Kind.of(self.source[self.labels[name]])
        return self.kinds[name]

    def __getitem__(self, name: str) -> np.ndarray:
        if (found := self.arrays.get(name)) is None:
            if isinstance(self.source, Cells):
                found = self.source[name] if self.rows is None else self.source[name][self.rows]
            else:
                found = _array(self.kind(name), self._columns[name], self.labels[name])
            self.arrays[name] = found
        return found

    @cached_property
    def _columns(self) -> dict[str, Any]:
        frame: Any = self.source
        return dict(zip(map(str, frame.columns.tolist()), column_arrays(frame), strict=True))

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
        return Cells(self, self.labels, len(rows), self, rows, {}, self.kinds)

    def sample(self) -> "Cells":
        return self.take(scattered(self.size, SAMPLE))

    def put(self, new: Mapping[str, np.ndarray], rows: np.ndarray | None = None) -> "Cells":
        """A copy with other values in some columns, of these rows or of all, at those columns' precision."""
        arrays = {n: np.asarray(new[n], self._dtype(n)) if rows is None else self[n].copy() for n in new}
        for name in () if rows is None else new:
            arrays[name][rows] = new[name]
        return Cells(self, self.labels, self.size, self, None, arrays, self.kinds)

    def _dtype(self, name: str) -> np.dtype:
        """Found without taking the column's rows."""
        is_at_hand = name in self.arrays or not isinstance(self.source, Cells)
        return self[name].dtype if is_at_hand else self.source._dtype(name)

    def differs(self, other: "Cells", names: Iterable[str]) -> np.ndarray:
        """For each row, whether any of these cells is another in `other`."""
        found = np.zeros(self.size, dtype=bool)
        for name in names:
            mine, theirs = self[name], other[name]
            if mine is not theirs and mine.dtype == object:
                found |= mine != theirs
            elif mine is not theirs:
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

    def written(
        self, frame: pd.DataFrame, names: Iterable[str], at: np.ndarray | None = None
    ) -> pd.DataFrame:
        """`frame`, or its rows `at`, with these columns' changed cells. A dtype widens only if it must."""
        old, names, arrays = Cells.of(frame, self), set(names), []
        before, at = (old, np.arange(len(frame))) if at is None else (old.take(at), at)
        for name, column in zip(map(str, frame.columns.tolist()), column_arrays(frame), strict=True):
            if name in names and column.dtype.kind == "f" and column.dtype == self[name].dtype:
                arrays.append(self[name].copy())  # floats need no conversion, so the whole column is quickest
            elif name in names and (changed := self.differs(before, [name])).any():
                arrays.append(_put(column.take(at), changed, self[name][changed], self.kind(name)))
            else:
                arrays.append(column.take(at))
        return from_arrays(arrays, frame, frame.index.take(at))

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
    cells = _put(column_arrays(frame[[column]])[0].copy(), changed, texts[changed], Kind("text"))
    result[column] = pd.Series(cells, frame.index, dtype=cells.dtype)
    return result


def labels_of(frame: pd.DataFrame) -> dict[str, Any]:
    """The frame's column labels, by their text."""
    return {str(label): label for label in frame.columns.tolist()}


def scattered(size: int, most: int) -> np.ndarray:
    """Up to `most` positions among `size`, in an order that looks random and is always the same."""
    return np.argsort(mix(np.arange(1, size + 1, dtype=np.uint64)))[:most]


def microseconds(dates: Any) -> np.ndarray:
    dates = pd.DatetimeIndex(dates).as_unit("us")
    return np.where(dates.isna(), np.nan, dates.asi8)


def _array(kind: Kind, cells: Any, label: Any) -> np.ndarray:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fi" and kind.name == "number":
        return cells.astype(np.float32 if cells.dtype == np.float32 else np.float64, copy=False)
    if isinstance(cells, pd.Categorical) and not kind.numeric:
        return np.append(cells.categories.to_numpy(object), [None])[cells.codes]
    column = pd.Series(cells, dtype=cells.dtype, name=label, copy=False)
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


def _put(cells: Any, changed: np.ndarray, values: np.ndarray, kind: Kind) -> Any:
    """A column's array, which may be overwritten, with these values."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iu" and _fits(values, cells.dtype):
        cells[changed] = values
        return cells
    if isinstance(cells, pd.Categorical) and not kind.numeric:
        codes, found = cells.codes.copy(), positions(values, [None, *cells.categories.tolist()])
        if not np.isnan(found).any():
            codes[changed] = found - 1
            return pd.Categorical.from_codes(codes, dtype=cells.dtype, validate=False)
    column, new = pd.Series(cells, dtype=cells.dtype), _series(values, kind)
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
    return array.to_numpy() if isinstance(column.dtype, np.dtype) and column.dtype.kind not in "Mm" else array


def _fits(values: np.ndarray, dtype: Any) -> bool:
    if values.dtype == object:
        return False
    known = values if isinstance(dtype, np.dtype) else values[~np.isnan(values)]
    with np.errstate(invalid="ignore"):
        return bool((known.astype(getattr(dtype, "numpy_dtype", dtype)) == known).all())
