"""Open a table, and match its columns with those of the fit."""

from collections.abc import Collection, Hashable, Mapping, Set
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from whybox.data.frames import is_frame, to_pandas
from whybox.errors import WhyboxError
from whybox.modalities.features import Features
from whybox.modalities.protocol import Inputs, Modality
from whybox.modalities.table.rows import Original, Rows
from whybox.tags import stored


@stored("own-columns")
@dataclass(frozen=True)
class OwnColumns:
    features: Features
    own_columns: ClassVar[bool] = True

    def values(self, inputs: Rows) -> np.ndarray:
        return inputs.values


@stored("tables")
@dataclass(frozen=True)
class Tables(Modality):
    features: Features
    by_name: bool  # the fit had a frame, and not an array
    noun = "row"
    sample = 1000

    @staticmethod
    def load(X: Any) -> Any:
        if issparse(X):
            raise WhyboxError("Expected a dense table, got a sparse matrix. Pass X.toarray(), or a frame.")
        if isinstance(X, Mapping | Set):
            raise WhyboxError(
                f"Expected a table or images, got a {type(X).__name__}. Pass a record as "
                "pd.DataFrame([record])."
            )
        if not is_frame(Modality.load(X)) and len(X) and isinstance(next(iter(X)), str):
            raise WhyboxError("Expected a table or images, got text. Pass encoder=, from inputs to features.")
        return X

    @classmethod
    def of(cls, X: Any, keep: Collection[Hashable] = ()) -> Self:
        return cls(Features.of(to_pandas(X), frozenset(keep)), is_frame(X))

    def open(self, X: Any) -> Rows:
        X = self.load(X)
        if self.by_name and not is_frame(X):
            raise WhyboxError(
                f"Expected a frame, as in the fit, to match columns by name; got {type(X).__name__}. "
                "Keep one row as X.iloc[[0]]."
            )
        return Rows(
            Original(X, self.features.conform(to_pandas(X), self.by_name), self.features, self.by_name)
        )

    def encoding(self, inputs: Inputs, rng: np.random.Generator) -> OwnColumns:
        return OwnColumns(self.features)

    @property
    def template(self) -> pd.DataFrame:
        """The fit's columns and their dtypes, with no rows."""
        return self.features.template

    @property
    def at_once(self) -> int:
        return 8192

    @property
    def feature_names(self) -> list[Hashable] | None:
        return list(self.template) if self.by_name else None
