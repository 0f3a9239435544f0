"""Inputs of any kind, checked once: what the model is given, and the numbers that concepts are read from."""

import os
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy.sparse import issparse

from whybox.asking.alignment import index_of
from whybox.data.frames import is_frame, like, take, to_pandas
from whybox.data.images import ImageFormat, Images, as_images
from whybox.errors import WhyboxError
from whybox.modalities.images.patches import PatchEncoder
from whybox.modalities.table.features import Features

Encoder = Callable[[Any], Any]
ENCODED_AT_ONCE = 512


@dataclass(frozen=True)
class Rows:
    source: Any  # as the user gave it
    index: pd.Index
    given: Any  # as the model takes it
    frame: pd.DataFrame | None  # of a table: the fit's columns, in the fit's order
    values: np.ndarray


def opened(X: Any, encoder: Encoder | None) -> Any:
    """`X`, or `Images` if it holds or names images. An encoder gets arrays as they are."""
    if isinstance(X, str | os.PathLike | Images):
        return as_images(X)
    if issparse(X):
        raise WhyboxError("Expected a dense table, got a sparse matrix. Pass X.toarray(), or a frame.")
    if not hasattr(X, "__len__"):
        raise WhyboxError(f"Expected a table, images or a list of inputs, got {type(X).__name__}.")
    if encoder is not None or is_frame(X):
        return X
    if isinstance(X, Mapping | Set):
        raise WhyboxError(
            f"Expected a table or images, got a {type(X).__name__}. Pass a record as pd.DataFrame([record])."
        )
    depth = len(X.shape) if hasattr(X, "shape") else 1 + np.ndim(X[0] if len(X) else [])
    if depth < 2 and len(X) and isinstance(next(iter(X)), str):
        raise WhyboxError("Expected a table or images, got text. Pass encoder=, from inputs to features.")
    return as_images(X) if depth > 2 else X


@dataclass(frozen=True)
class Reader:
    """`kind` is "frame", "array", "images" or "encoded". The last two have a table of their features."""

    kind: str
    table: Features
    image_format: dict[str, Any] | None = None
    patches: PatchEncoder | None = None

    @classmethod
    def of(cls, X: Any, encoder: Encoder | None, keep: frozenset[Any], rng: np.random.Generator) -> "Reader":
        image_format = X.format.to_state() if isinstance(X, Images) else None
        if encoder is not None:
            return cls(
                "encoded", Features.of(_encoded(encoder, X[:2000] if image_format else X)), image_format
            )
        if isinstance(X, Images):
            patches = PatchEncoder.of(X, rng)
            return cls(
                "images", Features.of(pd.DataFrame(patches(X[:: len(X) // 2000 + 1]))), image_format, patches
            )
        return cls("frame" if is_frame(X) else "array", Features.of(to_pandas(X), keep))

    @property
    def tabular(self) -> bool:
        return self.kind in ("frame", "array")

    def read(self, X: Any, encoder: Encoder | None) -> Rows:
        given = self.for_model(X)
        if self.tabular:
            frame = given if isinstance(given, pd.DataFrame) else self.conform(to_pandas(X))
            return Rows(X, index_of(X), given, frame, self.table.values(frame))
        if self.patches is not None:
            features = pd.DataFrame(self.patches(given))
        elif encoder is None:
            raise WhyboxError(
                "This run reads its inputs through an encoder. Pass it: wb.load(..., encoder=)."
            )
        else:
            features = self.conform(_encoded(encoder, given)) if len(given) else self.table.template
        return Rows(X, index_of(given), given, None, self.table.values(features))

    def for_model(self, X: Any) -> Any:
        if self.image_format is not None:
            return as_images(X, like=ImageFormat.from_state(self.image_format))
        if not self.tabular:
            return X
        if self.kind == "frame" and not is_frame(X):
            raise WhyboxError(
                f"Expected a frame, as in the fit, to match columns by name; got {type(X).__name__}. "
                "Keep one row as X.iloc[[0]]."
            )
        return self.typed(self.conform(to_pandas(X)), X)

    def typed(self, frame: pd.DataFrame, X: Any) -> Any:
        """A conformed frame in the type that the model takes."""
        return frame.to_numpy() if self.kind == "array" and is_frame(X) else like(frame, X)

    def conform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The fit's columns in the fit's order, with its categories and dates."""
        columns = self.table.template.columns
        if not frame.columns.equals(columns):
            frame = self._matched(frame, columns)
        for name, dtype in self._special.items():
            if frame[name].dtype != dtype or isinstance(dtype, pd.CategoricalDtype):
                frame = frame.copy(deep=False)
                frame[name] = _converted(frame[name], dtype)
        return frame

    @cached_property
    def _special(self) -> dict[Any, Any]:
        return {
            name: dtype
            for name, dtype in self.table.template.dtypes.items()
            if isinstance(dtype, pd.CategoricalDtype) or types.is_datetime64_any_dtype(dtype)
        }

    def _matched(self, frame: pd.DataFrame, columns: pd.Index) -> pd.DataFrame:
        if self.kind != "frame":
            if frame.shape[1] != len(columns):
                raise WhyboxError(f"Expected {len(columns)} columns, as in the fit, got {frame.shape[1]}.")
            return frame.set_axis(columns, axis=1)
        missing = [name for name in columns if name not in frame.columns]
        if missing:
            more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
            raise WhyboxError(
                f"The table lacks the fit's column{'s' * (len(missing) > 1)} "
                f"{', '.join(map(repr, missing[:5]))}"
                f"{more}. Columns are matched by name: add or rename them."
            )
        return frame[columns]


def _converted(column: pd.Series, dtype: Any) -> pd.Series:
    if isinstance(dtype, pd.CategoricalDtype):
        # An unseen category goes last, so that the others keep the codes that the model learned.
        unseen = [each for each in column.dropna().unique() if each not in dtype.categories]
        categories = dtype.categories.append(pd.Index(unseen)) if unseen else dtype.categories
        return column.astype("category").cat.set_categories(categories, ordered=dtype.ordered)
    try:
        return pd.to_datetime(column, format="ISO8601")
    except (TypeError, ValueError) as error:
        raise WhyboxError(f"Expected dates such as 2024-01-31 in the column {column.name!r}.") from error


def _encoded(encoder: Encoder, X: Any) -> pd.DataFrame:
    parts = []
    for start in range(0, len(X), ENCODED_AT_ONCE):
        part = take(X, slice(start, start + ENCODED_AT_ONCE))
        features = encoder(part.for_model() if isinstance(part, Images) else part)
        features = features.toarray() if issparse(features) else features
        shape = tuple(features.shape) if hasattr(features, "shape") else np.shape(features)
        if len(shape) != 2 or shape[0] != len(part):
            raise WhyboxError(
                f"Expected the encoder to return {len(part)} rows of features, got shape {shape}."
            )
        parts.append(to_pandas(features))
    return pd.concat(parts, ignore_index=True)
