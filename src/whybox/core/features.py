"""A user's table as numbers, and the kind of each of its columns."""

import re
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types
from scipy.stats import skew

from whybox.core.conforming import converted, is_typed, matched
from whybox.errors import WhyboxError
from whybox.io.frames import column_arrays, with_columns
from whybox.maths.magnitudes import TRIALS
from whybox.tags import stored

MOST_LEVELS = 20  # a column with no more numbers than this is edited among those that it has
MOST_CATEGORIES = 30  # rarer ones are read as one, and never written
DATE_PARTS = ("time", "hour", "weekday")
HUGE = 1e90  # past this, sums of cubes overflow; np.nan_to_num makes such numbers of infinities


NAMED_AS_ID = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$")
KINDS = {
    **dict.fromkeys(("floating", "integer", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date"), "date"),
    **{"boolean": "flag", "string": "text", "empty": "text"},
}


class Kind(NamedTuple):
    """What a column holds. `name` is "number", "flag", "date", "text" or "other"."""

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
        return cls(KINDS.get(types.infer_dtype(column), "other"), getattr(column.dtype, "tz", None))

    @property
    def numeric(self) -> bool:
        """Whether its cells are held as floats: a flag is 0 or 1, and a date is microseconds since 1970."""
        return self.name in ("number", "flag", "date")

    @property
    def measured(self) -> bool:
        """Whether those floats are amounts or times, and not the codes of categories."""
        return self.numeric and not self.categorical


def moderate(values: np.ndarray) -> np.ndarray:
    """For statistics: floats with NaN in the place of any that is infinite or huge."""
    values = values.astype(np.float64, copy=False)
    return np.where(np.abs(values) < HUGE, values, np.nan)


@stored("feature")
@dataclass(frozen=True)
class Feature:
    """`kind` is "number", "integer", "level" (a few ordered numbers), "category", or one of `DATE_PARTS`."""

    column: int
    kind: str
    levels: list[Any]
    logged: bool = False  # skewed and not negative, like an amount: it is read and moved on a log scale
    centre: float = 0.0
    spread: float = 1.0
    low: float = 0.0
    high: float = 0.0
    gaps: bool = False


@stored("features")
@dataclass(frozen=True)
class Features:
    """`values` has a column per feature, with a category's code. `design` is what a network reads."""

    template: pd.DataFrame  # no rows: the names and dtypes
    features: list[Feature]

    @classmethod
    def of(cls, frame: pd.DataFrame, keep: Collection[Any] = (), coded: Collection[str] = ()) -> "Features":
        """Identifiers, free text and constant columns become no feature, unless named in `keep`.

        The numbers of a `coded` column stand for categories.
        """
        found: list[Feature] = []
        for position, (name, column) in enumerate(frame.items()):
            found += _features(position, column, name in keep, str(name) in coded)
        values = cls(frame.iloc[:0], found).values(frame)
        return cls(frame.iloc[:0], [_measured(each, values[:, at]) for at, each in enumerate(found)])

    def name(self, feature: int) -> Any:
        return self.template.columns[self.features[feature].column]

    def trait(self, name: str) -> np.ndarray:
        """One field of every feature."""
        return self._traits[name]

    @cached_property
    def _traits(self) -> dict[str, np.ndarray]:
        kinds = {each.name: each.type for each in fields(Feature) if each.name != "levels"}
        traits = {name: np.array([getattr(f, name) for f in self.features], kinds[name]) for name in kinds}
        return traits | {"numeric": np.isin(traits["kind"], ("number", "integer", "level"))}

    def conform(self, frame: pd.DataFrame, by_name: bool) -> pd.DataFrame:
        """The fit's columns in the fit's order, with its categories and dates."""
        columns = self.template.columns
        if not frame.columns.equals(columns):
            frame = matched(frame, columns, by_name)
        held = column_arrays(frame) if self._typed else []
        unlike = [(columns[at], dtype) for at, dtype in self._typed if not is_typed(held[at], dtype)]
        return with_columns(frame, {name: converted(frame[name], dtype) for name, dtype in unlike})

    @cached_property
    def _typed(self) -> list[tuple[int, Any]]:
        """The columns of categories and of dates."""
        own = self.template.select_dtypes(["category", "datetime", "datetimetz"]).dtypes
        return [(self.template.columns.get_loc(name), dtype) for name, dtype in own.items()]

    def values(self, frame: pd.DataFrame) -> np.ndarray:
        columns, values = column_arrays(frame), np.empty((len(self.features), len(frame)))
        for at, (each, numeric) in enumerate(zip(self.features, self.trait("numeric").tolist(), strict=True)):
            cells = columns[each.column]
            try:
                values[at] = _numbers(cells) if numeric else _read(each, cells)
            except (TypeError, ValueError) as error:
                if not numeric:
                    raise
                name = frame.columns[each.column]
                raise WhyboxError(
                    f"Expected numbers in the column {name!r}, as in the fit: {error}."
                ) from error
        return np.ascontiguousarray(values.T)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """In standard deviations from the mean, with NaN for what is missing, infinite or huge."""
        scaled = moderate(values)
        logged = self.trait("logged")
        scaled[:, logged] = np.arcsinh(scaled[:, logged])
        scaled -= self.trait("centre")
        scaled /= self.trait("spread")
        return scaled

    def design(self, values: np.ndarray) -> np.ndarray:
        scaled, category = self.scaled(values), self.trait("kind") == "category"
        missing = np.isnan(scaled)
        scaled[missing] = 0
        scaled.clip(-8, 8, out=scaled)
        if not category.any() and not self.trait("gaps").any():
            return scaled
        hot = [values[:, [at]] == np.arange(len(self.features[at].levels)) for at in np.flatnonzero(category)]
        return np.hstack([scaled[:, ~category], missing[:, self.trait("gaps")], *hot])

    @cached_property
    def owners(self) -> np.ndarray:
        """The feature behind each column of `design`."""
        category = self.trait("kind") == "category"
        hot = [np.full(len(self.features[at].levels), at) for at in np.flatnonzero(category)]
        return np.concatenate([np.flatnonzero(~category), np.flatnonzero(self.trait("gaps")), *hot])

    def covariates(self, features: list[int], design: np.ndarray) -> np.ndarray:
        """These features' columns of `design`, and a bend for each number: few risks are straight in age."""
        first = [int(np.argmax(self.owners == at)) for at in features if len(self.features[at].levels) != 2]
        bent = design[:, [column for column in first if self.trait("numeric")[self.owners[column]]]]
        return np.hstack([design[:, np.isin(self.owners, features)], np.sqrt(1 + bent**2) - 1.35])


def _features(position: int, column: pd.Series, keep: bool, coded: bool) -> list[Feature]:
    kind = Kind.of(column)
    if kind.name == "date" and kind.measured:
        return [Feature(position, part, []) for part in DATE_PARTS]
    first: Any = (
        np.unique(moderate(column.iloc[:TRIALS].to_numpy())) if column.dtype in ("float32", "float64") else []
    )
    if np.sum(np.mod(first, 1) > 0) > MOST_LEVELS and not coded:  # spares a count of a million measurements
        return [Feature(position, "number", [])]
    try:
        counts = column.value_counts().loc[lambda each: each > 0]
    except TypeError:
        return []  # cells that hold lists
    if len(counts) < 2 and not keep:
        return []
    if coded or not kind.measured:
        if not keep and len(counts) > max(MOST_CATEGORIES, counts.sum() / 2):
            return []
        plain = [e for e in counts.index[:MOST_CATEGORIES].tolist() if isinstance(e, str | int | float)]
        return [Feature(position, "category", plain)] if plain else []
    numbers = counts.index.to_numpy(dtype=np.float64)
    numbers = np.sort(numbers[np.isfinite(moderate(numbers))])
    if len(numbers) <= MOST_LEVELS:
        return [Feature(position, "level", numbers.tolist())] if len(numbers) else []
    whole = bool((numbers == numbers.round()).all())
    serial = column.is_monotonic_increasing or NAMED_AS_ID.search(str(column.name))
    if whole and len(numbers) == len(column) and serial and not keep:
        return []
    return [Feature(position, "integer" if whole else "number", [])]


def _measured(feature: Feature, values: np.ndarray) -> Feature:
    known = values[np.isfinite(moderate(values))]
    feature = replace(feature, gaps=len(known) < len(values))
    if feature.kind == "category" or not len(known):
        return feature
    low, high = float(known.min()), float(known.max())
    logged = feature.kind in ("number", "integer") and 0 <= low < high and bool(skew(known) > 2.5)
    known = np.arcsinh(known) if logged else known
    spread = float(known.std()) or 1.0
    return replace(feature, logged=logged, centre=float(known.mean()), spread=spread, low=low, high=high)


def _numbers(cells: Any) -> np.ndarray:
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        return cells
    return pd.Series(cells, dtype=cells.dtype).to_numpy(dtype=np.float64, na_value=np.nan)


def _read(feature: Feature, cells: Any) -> np.ndarray:
    if feature.kind == "category":
        is_coded = isinstance(cells, pd.Categorical) and len(cells.categories) <= MOST_CATEGORIES
        positions, seen = (cells.codes, cells.categories) if is_coded else pd.factorize(cells)
        codes = {level: code for code, level in enumerate(feature.levels)}
        return np.array([*(codes.get(each, -1) for each in seen.tolist()), np.nan])[positions]
    column = pd.to_datetime(pd.Series(cells))
    dates = column.dt
    days = (column - pd.Timestamp(0, tz=dates.tz)) / pd.Timedelta(days=1)
    parts = {"time": days, "hour": dates.hour, "weekday": dates.day_of_week}
    return parts[feature.kind].to_numpy(float, na_value=np.nan)
