"""Open a table, and match its columns with those of the fit."""

from collections.abc import Collection, Hashable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from whybox.blackbox import BlackBox
from whybox.blackbox.calling import private
from whybox.core.dictionary import Dictionary
from whybox.core.domain import Domain, Inputs
from whybox.core.features import Features
from whybox.core.segments import One
from whybox.core.uncovered import Coverage, UncoveredEffect
from whybox.domains.table.cells import CELLS_AT_ONCE
from whybox.domains.table.naming import aliases, as_row
from whybox.domains.table.prose import written_cells
from whybox.domains.table.rows import Original, Rows
from whybox.errors import WhyboxError
from whybox.io.frames import has_names, is_frame, row_count, to_pandas
from whybox.tags import GIVEN, stored


@stored("own-columns")
@dataclass(frozen=True)
class OwnColumns:
    features: Features
    own_columns: ClassVar[bool] = True

    def values(self, inputs: Rows) -> np.ndarray:
        return inputs.values


@stored("tables")
@dataclass(frozen=True)
class Tables(Domain):
    features: Features
    by_name: bool  # the fit had a frame or a dict, and not an array
    model_names: list[str] | None = None  # what the model calls the columns of an array
    dictionary: Dictionary | None = field(default=None, metadata=GIVEN)  # the constraints keep it
    noun = "row"
    sample = 1000

    @staticmethod
    def load(X: Any) -> Any:
        if issparse(X) or isinstance(X, Mapping):
            row_count(X)  # refuses a single record
            return X
        if isinstance(X, Set):
            raise WhyboxError(f"Expected a table or images, got a {type(X).__name__}. Pass a frame.")
        if not is_frame(Domain.load(X)) and len(X) and isinstance(next(iter(X)), str):
            raise WhyboxError("Expected a table or images, got text. Pass a frame, as in the fit.")
        return X

    @classmethod
    def of(cls, X: Any, keep: Collection[Hashable] = (), coded: Collection[str] = ()) -> Self:
        return cls(Features.of(to_pandas(X), keep, coded), has_names(X))

    @classmethod
    def of_one(cls, x: Any, among: Any, constraints: Any) -> One | None:
        from whybox.domains.table.one_row import one_row  # which builds on this module

        return one_row(x, among, constraints)

    def segments(self, inputs: Rows, gap: Any) -> Any:
        """With no rows to borrow from, only its free texts have pieces."""
        from whybox.domains.table.segments import RowPieces

        return RowPieces(inputs, [name for name in written_cells(inputs.frame) if name in self._free])

    @property
    def has_pieces(self) -> bool:
        return bool(len(self._free))

    @property
    def _free(self) -> pd.Index:
        return self.template.columns.delete(self.features.trait("column"))

    def beside(self, box: BlackBox) -> Self:
        fits = not self.by_name and len(box.columns or []) == self.template.shape[1]
        return replace(self, model_names=list(map(str, box.columns or []))) if fits else self

    def under(self, constraints: Any) -> Self:
        return replace(self, dictionary=constraints and constraints.dictionary)

    def open(self, X: Any) -> Rows:
        X = self.load(as_row(X, self.template, self.by_name) if isinstance(X, pd.Series) else X)
        if self.by_name and not has_names(X):
            raise WhyboxError(
                f"Expected a frame, as in the fit, to match columns by name; got {type(X).__name__}."
            )
        X = private(X)  # edits are made again when they are read, by when the caller may have changed it
        frame, names = to_pandas(X), None
        if not self.by_name:
            names = aliases(frame, self.template.columns, self.model_names if is_frame(X) else None)
            frame = frame.set_axis(names, axis=1)
        frame = self.features.conform(frame, by_name=True)
        return Rows(Original(X, frame, self.features, self.by_name, names, self.dictionary))

    def encoding(self, inputs: Inputs, rng: np.random.Generator) -> OwnColumns:
        return OwnColumns(self.features)

    def uncovered(self, inputs: Rows, coverage: Coverage) -> list[UncoveredEffect]:
        from whybox.domains.table.uncovered import uncovered_effects  # which builds on this module

        return uncovered_effects(inputs, coverage)

    def cohorts(self, fit: Any, query: Any) -> list[Any]:
        from whybox.domains.table.advice.cohorts import cohorts_of

        return cohorts_of(fit, query) if fit.constraints else super().cohorts(fit, query)

    def unread(self, inputs: Rows, constraints: Any, ask: Any) -> list[str]:
        from whybox.domains.table.advice.unread import unread_columns

        return unread_columns(inputs, constraints, ask) if constraints else []

    @property
    def template(self) -> pd.DataFrame:
        """The fit's columns and their dtypes, with no rows."""
        return self.features.template

    @property
    def checks(self) -> list[Any]:
        from whybox.domains.table.checks import edited_rows, edited_texts

        return [edited_rows, edited_texts]

    @property
    def at_once(self) -> int:
        return int(np.clip(CELLS_AT_ONCE // max(self.features.template.shape[1], 1), 2**11, 2**15))

    @property
    def feature_names(self) -> list[Hashable] | None:
        return list(self.template) if self.by_name else None
