"""A question for an explainer, and how to read the rows that it is asked about."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whybox.data.column_types import ColumnType
from whybox.data.images import as_images
from whybox.data.roles import Roles, Rows
from whybox.data.table_options import TableOptions
from whybox.data.tables import Table, open_table
from whybox.errors import WhyboxError
from whybox.modalities.features import MOST_CATEGORIES
from whybox.results import Explanations, WhatIf
from whybox.storage import Run

CHUNK_ROWS = 20_480
CHUNK_VALUES = 2**22  # of images


@dataclass(frozen=True)
class Job:
    """What to ask an explainer, and how to read the rows. Without `changes`, it asks for explanations."""

    roles: Roles
    changes: Mapping[str, Any] | None = None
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
        return (roles.split(chunk, self.labels) for chunk in table.chunks(types, CHUNK_ROWS))

    def answer(self, explainer: Any, rows: Rows) -> Explanations | WhatIf:
        if self.changes is None:
            result = explainer.explain(rows.X, **rows.known)
        else:
            result = explainer.what_if(rows.X, self.changes, **rows.known)
        if rows.ids is None:
            return result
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
    return Roles(features, {name: name for name in explainer.concept_names_})


def roles_in(run: Run, explainer: Any) -> Roles:
    try:
        return Roles(**run.columns) if run.columns else roles_of(explainer)
    except TypeError as error:
        raise WhyboxError(f"The run's list of columns is damaged ({error}). Fit again.") from error


def frame_of(result: Explanations | WhatIf) -> pd.DataFrame:
    """The result's own frame, with the rows under the name of the id column."""
    frame, name = result.to_frame(), result.concepts.index.name
    return frame if name is None or name in frame else frame.rename(columns={"row": name})
