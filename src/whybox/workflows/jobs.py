"""A question for an explainer, and how to read the rows that it is asked about."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.data.column_types import ColumnType
from whybox.data.images import as_images
from whybox.data.roles import Roles, Rows
from whybox.data.table_options import TableOptions
from whybox.data.tables import Table, open_table
from whybox.errors import WhyboxError, warn
from whybox.modalities.features import MOST_CATEGORIES
from whybox.results import Explanations, Reasons, Recourse, WhatIf
from whybox.storage import Run

CHUNK_ROWS = 20_480
CHUNK_VALUES = 2**22  # of images
CHUNK_WHAT_IFS = 2**19


Result = Explanations | WhatIf | Reasons | Recourse


@dataclass(frozen=True)
class Question:
    """A method of an explainer, and its arguments besides the rows."""

    method: str = "explain"
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def what_if(cls, changes: Mapping[str, Any]) -> Self:
        return cls("what_if", {"changes": changes})

    @classmethod
    def reasons(cls, against: Any, top: int = 4, keep_empty: bool = False) -> Self:
        return cls("_reasons", {"against": against, "top": top, "keep_empty": keep_empty})

    @classmethod
    def recourse(cls, to: Any) -> Self:
        return cls("recourse", {"to": to})


@dataclass(frozen=True)
class Job:
    """What to ask an explainer, and how to read the rows."""

    roles: Roles
    question: Question = field(default_factory=Question)
    options: TableOptions = field(default_factory=TableOptions)
    labels: pd.DataFrame | None = None

    def chunks(self, explainer: Any, source: Path) -> Generator[Rows, None, None]:
        if not takes_tables(explainer):
            images = as_images(source, getattr(explainer, "format_", None))
            size = max(CHUNK_VALUES // int(np.prod(images.format.shape)), 1)
            yield from (Rows(images[start : start + size], {}) for start in range(0, len(images), size))
            return
        with open_table(source, self.options) as table:
            if not len(table):
                raise WhyboxError(f"Expected rows in {source}, got only a header.")
            yield from self.rows(explainer, table)

    def rows(self, explainer: Any, table: Table) -> Iterator[Rows]:
        roles = self.roles.within(table.names)
        types = roles.types(table.names, remembered_types(explainer, roles))
        stated = self.options.stated(table.names, () if self.labels is None else self.labels.columns)
        types |= {name: each for name, each in stated.items() if name in types}
        size = min(CHUNK_ROWS, CHUNK_WHAT_IFS // max(int(explainer._fit.vocabulary.sizes.sum()), 1))
        return (roles.split(chunk, self.labels) for chunk in table.chunks(types, size))

    def answer(self, explainer: Any, rows: Rows) -> Result:
        if not hasattr(explainer, self.question.method):
            raise WhyboxError("Reasons and recourse need a run from distill, and this one is from discover.")
        result = getattr(explainer, self.question.method)(rows.X, **self.question.arguments, **rows.known)
        if isinstance(result, Recourse) and (lacking := int((~result.found).sum())):
            warn(f"No recourse was found for {lacking:,} of {len(result):,} rows. Text and JSON name them.")
        if rows.ids is None:
            return result
        if isinstance(result, Reasons | Recourse):
            return replace(result, index=pd.Index(rows.ids))
        return replace(result, concepts=result.concepts.set_axis(pd.Index(rows.ids)))


def takes_tables(explainer: Any) -> bool:
    return getattr(explainer, "feature_names_in_", None) is not None


def remembered_types(explainer: Any, roles: Roles) -> dict[Any, ColumnType]:
    """The types of the fit's inputs, and of its concepts whose values are words, by column."""
    table, vocabulary = explainer._modality.features, explainer._fit.vocabulary
    types = {
        roles.concepts[name]: ColumnType("text", values=tuple(values), complete=True)
        for name, values in zip(vocabulary.names, vocabulary.values, strict=True)
        if name in roles.concepts and isinstance(values[0], str)
    }
    features = {each.column: each for each in table.features}
    for position, (name, dtype) in enumerate(table.template.dtypes.items()):
        feature = features.get(position)
        levels = feature.levels if feature and feature.kind == "category" else []
        values = [*levels, *roles.words.get(name, []), *roles.markers.get(name, [])]
        complete = name in roles.words or 0 < len(levels) < MOST_CATEGORIES
        # A column that was empty in the fit's file is one of floats, whatever it holds later.
        blank = feature is None and dtype == np.float64
        types[name] = (
            ColumnType() if blank else ColumnType.of(dtype, values, complete, feature and feature.gaps)
        )
    return types


def roles_of(explainer: Any) -> Roles:
    """For an explainer that was fitted in Python: columns go by the names of its features and concepts."""
    features = list(explainer.feature_names_in_) if takes_tables(explainer) else []
    # A rule may be named after a column that it reads, which then holds no labels.
    ruled = set(getattr(explainer, "rules_", ())).intersection(features)
    return Roles(features, {name: name for name in explainer.concept_names_ if name not in ruled})


def roles_in(run: Run, explainer: Any) -> Roles:
    try:
        return Roles(**run.columns) if run.columns else roles_of(explainer)
    except TypeError as error:
        raise WhyboxError(f"The run's list of columns is damaged ({error}). Fit again.") from error


def frame_of(result: Result) -> pd.DataFrame:
    """The result's own frame, with the rows under the name of the id column."""
    frame = result.to_frame()
    if isinstance(result, Recourse):
        frame = frame.assign(**{name: _exact(frame[name]) for name in ("old", "new")})
    name = (result.index if isinstance(result, Reasons | Recourse) else result.concepts.index).name
    return frame if name is None or name in frame else frame.rename(columns={"row": name})


def _exact(cells: pd.Series) -> pd.Series:
    """Cells of many columns share one here, so a writer must not take True for 1, or write 1 as 1.0."""

    def spelt(cell: object) -> object:
        if isinstance(cell, float) and cell.is_integer():
            return int(cell)
        return str(cell) if isinstance(cell, bool) else cell

    return pd.Series([spelt(cell) for cell in cells], cells.index, dtype=object)
