"""A column's type, for files, runs and models alike, and the options by which a table's file is read."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from whybox.errors import WhyboxError, absent, unknown
from whybox.io.columns import Names, find

KINDS = ("text", "number", "integer", "boolean", "date", "duration", "category")
# NumPy, pandas and Arrow all give their types these letters.
BY_LETTER = {"b": "boolean", "i": "integer", "u": "integer", "f": "number", "M": "date", "m": "duration"}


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
        if (kind := find(name, KINDS)) is None:
            raise unknown("column type", name, KINDS)
        return cls(kind, gaps=False, stated=True)

    @classmethod
    def of(cls, dtype: Any, values: Iterable[Any] = (), complete: bool = False, gaps: Any = None) -> Self:
        """The type of a pandas column, which is known to hold `values`."""
        if isinstance(dtype, pd.CategoricalDtype):
            inner = cls.of(dtype.categories.dtype, dtype.categories.tolist())
            return cls(inner.kind, dtype, inner.values, True, gaps)
        values = tuple(values)
        held = {"boolean": "boolean", "integer": "integer", "floating": "number"}
        found = BY_LETTER.get(dtype.kind) or held.get(types.infer_dtype(list(values)), "text")
        return cls(found, dtype, values, complete, gaps)

    @property
    def zone(self) -> Any:
        """The time zone of the fit's dates, or None."""
        dtype = self.dtype.categories.dtype if isinstance(self.dtype, pd.CategoricalDtype) else self.dtype
        return getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)

    def restored(self, column: pd.Series) -> pd.Series:
        """Cast a column of the right kind to the fit's own dtype, unless that would change a value."""
        dtype = self.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            column = ColumnType(self.kind, dtype.categories.dtype).restored(column)
            return with_categories(column.astype(object), dtype)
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
            exact = column.convert_dtypes() if self.kind == "integer" else column
            exact = column.astype("boolean") if self.kind == "boolean" else exact
            return exact.astype(object).where(column.notna())
        try:
            with np.errstate(all="ignore"):
                cast = column.astype(dtype)
                same = self.kind == "text" or cast.astype(column.dtype).equals(column)
        except (TypeError, ValueError, OverflowError):
            return column
        return cast.where(column.notna()) if self.kind == "text" else cast if same else column


def with_categories(column: pd.Series, dtype: pd.CategoricalDtype) -> pd.Series:
    """An unseen category goes last, so that the others keep the codes that the model learned."""
    unseen = [each for each in column.dropna().unique() if each not in dtype.categories]
    categories = dtype.categories.append(pd.Index(unseen)) if unseen else dtype.categories
    return column.astype("category").cat.set_categories(categories, ordered=dtype.ordered)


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


@dataclass(frozen=True)
class TableOptions:
    decimal: str = "."
    thousands: str | None = None
    encoding: str = "utf-8"
    date_format: str | None = None
    sheet: str | None = None
    types: Mapping[str, str] = field(default_factory=dict)  # from a column's name to its type's
    na: tuple[str, ...] | None = None  # what stands for an empty cell, in place of NA, null and the like
    prose: str | None = None  # the column of texts, if there is one

    def __post_init__(self) -> None:
        if self.decimal not in (".", ",") or self.thousands not in {None, *"., '"} - {self.decimal}:
            raise WhyboxError(
                "Expected --decimal to be '.' or ',', and --thousands to be the other, a space or an "
                f"apostrophe; got {self.decimal!r} and {self.thousands!r}."
            )
        try:
            "".encode(codecs.lookup(self.encoding).name)
        except LookupError as error:
            raise WhyboxError(f"Unknown --encoding {self.encoding!r}. Try cp1252 or utf-16.") from error
        if not isinstance(self.types, Mapping):
            raise WhyboxError(f"Expected types such as {{'postcode': 'text'}}, got {self.types!r}.")

    def stated(self, columns: Iterable[str], elsewhere: Iterable[str] | None = ()) -> dict[str, ColumnType]:
        """The types that the user gave, under the file's own names.

        A name that is neither among `columns` nor `elsewhere` is an error, unless that is None.
        """
        held, others, stated = Names(columns), Names(elsewhere or ()), {}
        for name, kind in self.types.items():
            if (column := held.find(name)) is not None:
                stated[column] = ColumnType.named(kind)
            elif elsewhere is not None and others.find(name) is None:
                raise absent("column for --types named", name, held.exact)
        return stated
