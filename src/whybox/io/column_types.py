"""What is known of a column before its file is read, and how values take that type again."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from whybox.errors import WhyboxError, unknown

KINDS = ("text", "number", "integer", "boolean", "date", "duration", "category")
SYNONYMS = {"str": "text", "string": "text", "float": "number", "int": "integer"}
SYNONYMS |= {"bool": "boolean", "datetime": "date"}


@dataclass(frozen=True)
class ColumnType:
    """`kind` is one of `KINDS`, or one of these, which the file's cells settle:

    - "any": whatever they look like;
    - "input": the same, for a model whose answer depends on the guess;
    - "share": the same, with 12% for 0.12;
    - "id": as they stand;
    - "prose": to the character, with "" for an empty cell.
    """

    kind: str = "any"
    dtype: Any = None  # the fit's own
    values: tuple[Any, ...] = ()  # of text: some that it is known to take
    complete: bool = False  # a word for "missing", such as NA, is a value only if it is among them
    gaps: bool | None = None  # whether the fit had empty cells
    stated: bool = False  # by the user

    @classmethod
    def named(cls, name: str) -> Self:
        """The type that a user states."""
        kind = SYNONYMS.get(str(name).strip().lower(), str(name).strip().lower())
        if kind not in KINDS:
            raise unknown("column type", name, KINDS)
        return cls(kind, gaps=False, stated=True)

    @classmethod
    def of(
        cls, dtype: Any, values: Iterable[Any] = (), complete: bool = False, gaps: bool | None = None
    ) -> Self:
        """The type of a pandas column, which is known to hold `values`."""
        if isinstance(dtype, pd.CategoricalDtype):
            if dtype.categories is None:
                return cls("category")
            inner = cls.of(dtype.categories.dtype, dtype.categories.tolist())
            return cls(inner.kind, dtype, inner.values, True, gaps)
        values = tuple(values)
        kind = {"b": "boolean", "i": "integer", "u": "integer", "f": "number", "M": "date", "m": "duration"}
        held = {"boolean": "boolean", "integer": "integer", "floating": "number"}
        found = kind.get(dtype.kind) or held.get(types.infer_dtype(list(values)), "text")
        return cls(found, dtype, values, complete, gaps)

    @property
    def zone(self) -> Any:
        """The time zone of the fit's dates, or None."""
        dtype = self.dtype.categories.dtype if isinstance(self.dtype, pd.CategoricalDtype) else self.dtype
        return getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)

    def restored(self, column: pd.Series) -> pd.Series:
        """A column of the right kind in the fit's own dtype, as far as no value changes by that."""
        dtype = self.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            column = ColumnType(self.kind, dtype.categories.dtype).restored(column).astype(object)
            # An unseen category goes last, so that the others keep the codes that the model learned.
            unseen = [each for each in column.dropna().unique() if each not in dtype.categories]
            categories = dtype.categories.append(pd.Index(unseen)) if unseen else dtype.categories
            return column.astype(pd.CategoricalDtype(categories, dtype.ordered))
        if dtype is None:
            if self.kind == "number" and column.dtype.kind in "iu":
                return column.astype(float)
            return column.astype("category") if self.kind == "category" else column
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object)
        if self.kind == "date":
            column = _in_zone(column, self.zone)
        if column.dtype == dtype:
            return column
        if types.is_object_dtype(dtype):
            cell = {"boolean": bool, "integer": _whole}.get(self.kind)
            return column.astype(object) if cell is None else _mapped(column, cell)
        try:
            with np.errstate(all="ignore"):
                cast = column.astype(dtype)
                same = self.kind == "text" or cast.astype(column.dtype).equals(column)
        except (TypeError, ValueError, OverflowError):
            return column
        return cast.where(column.notna()) if self.kind == "text" else cast if same else column


def _whole(number: float) -> float:
    return int(number) if number % 1 == 0 else number


def _mapped(column: pd.Series, change: Any) -> pd.Series:
    cells = [np.nan if pd.isna(cell) else change(cell) for cell in column]
    return pd.Series(cells, column.index, object, column.name)


def _in_zone(times: pd.Series, zone: Any) -> pd.Series:
    if zone is None:
        return times
    if times.dt.tz is not None:
        return times.dt.tz_convert(zone)
    placed = times.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    for time in times[placed.isna() & times.notna()]:
        raise WhyboxError(
            f"Column {times.name!r} has {time}, when the clocks changed in the fit's zone, {zone}. "
            "Write the times with their offsets, as in 2024-10-27 02:30+01:00."
        )
    return placed
