"""A question for an explainer, and how to read the rows that it is asked about."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.core.features import MOST_CATEGORIES
from whybox.domains.image.images import as_images
from whybox.domains.text import Text
from whybox.errors import WhyboxError, warn
from whybox.io.column_types import ColumnType
from whybox.io.roles import Roles, Rows
from whybox.io.table_options import TableOptions
from whybox.io.tables import Table, open_table
from whybox.results import BLACK_BOX, Explanations, Reasons, Recourse, WhatIf
from whybox.storage import Run
from whybox.workflows.edited_images import write_changed

CHUNK_ROWS = 20_480
CHUNK_TEXTS = 2048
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
    edits: Path | None = None  # a folder for the images that a what-if edits

    def chunks(self, explainer: Any, source: Path) -> Generator[Rows, None, None]:
        if not takes_tables(explainer):
            yield from image_chunks(images_in(explainer, source))
            return
        with open_table(source, replace(self.options, prose=self.roles.text)) as table:
            if not len(table):
                raise WhyboxError(f"Expected rows in {source}, got only a header.")
            yield from self.rows(explainer, table)

    def rows(self, explainer: Any, table: Table) -> Iterator[Rows]:
        labelled = [] if self.labels is None else list(self.labels.columns)
        roles = self.roles.within(table.names, labelled)
        if not roles.features and not roles.text:
            raise WhyboxError(f"Name the column of texts with --text, or text=: one of {table.names[:12]}.")
        types = roles.types(table.names, remembered_types(explainer, roles))
        types = with_stated(types, self.options.stated(table.names, labelled))
        most = CHUNK_TEXTS if roles.text else CHUNK_ROWS
        size = min(most, CHUNK_WHAT_IFS // max(int(explainer._fit.vocabulary.sizes.sum()), 1))
        return (roles.split(chunk, self.labels) for chunk in table.chunks(types, size))

    def answer(self, explainer: Any, rows: Rows) -> Result:
        if not hasattr(explainer, self.question.method):
            raise WhyboxError("Reasons and recourse need a run from distill, and this one is from discover.")
        result = getattr(explainer, self.question.method)(rows.X, **self.question.arguments, **rows.known)
        if isinstance(result, Recourse) and (lacking := int((~result.found).sum())):
            warn(f"No recourse was found for {lacking:,} of {len(result):,} rows. Text and JSON name them.")
        if isinstance(result, WhatIf):
            result = self._with_edits(explainer, rows.X, result)
        if rows.ids is None:
            return result
        if isinstance(result, Reasons | Recourse):
            return replace(result, index=pd.Index(rows.ids))
        return replace(result, concepts=result.concepts.set_axis(pd.Index(rows.ids)))

    def _with_edits(self, explainer: Any, X: Any, result: WhatIf) -> WhatIf:
        """Write the edited images; or keep the edited texts as `inputs`, which `frame_of` then lists."""
        if self.edits and result.inputs is not None:
            write_changed(explainer._domain.open(X), explainer._domain.open(result.inputs), self.edits)
        if not self.roles.text or (result.inputs is None and result.measured_on != BLACK_BOX):
            return result
        edited = X if result.inputs is None else result.inputs
        return replace(result, inputs=edited[self.roles.text] if self.roles.features else edited)


def takes_tables(explainer: Any) -> bool:
    """Are its inputs read from a table's file, as rows or as one column's texts?"""
    return explainer.feature_names_in_ is not None or isinstance(explainer._domain, Text)


def images_in(explainer: Any, source: Path) -> Any:
    """The images of a folder or file, still unread, as the fit takes them."""
    return explainer._domain.open(source).source if explainer.format_ else as_images(source)


def image_chunks(images: Any) -> Iterator[Rows]:
    size = max(CHUNK_VALUES // int(np.prod(images.shape[1:])), 1)
    return (Rows(images[start : start + size], {}) for start in range(0, len(images), size))


def with_stated(types: dict[str, ColumnType], stated: dict[str, ColumnType]) -> dict[str, ColumnType]:
    return {name: each if each.kind == "prose" else stated.get(name, each) for name, each in types.items()}


def remembered_types(explainer: Any, roles: Roles) -> dict[Any, ColumnType]:
    """The types of the fit's inputs, and of its concepts whose values are words, by column."""
    vocabulary = explainer._fit.vocabulary
    types = {
        roles.concepts[name]: ColumnType("text", values=tuple(values), complete=True)
        for name, values in zip(vocabulary.names, vocabulary.values, strict=True)
        if name in roles.concepts and isinstance(values[0], str)
    }
    if not roles.features:
        return types
    table = explainer._domain.features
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
    features = list(explainer.feature_names_in_ or ())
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
    if isinstance(result, WhatIf) and isinstance(result.inputs, pd.Series):
        frame["edited"] = result.inputs.to_numpy().repeat(len(result.classes))
    name = (result.index if isinstance(result, Reasons | Recourse) else result.concepts.index).name
    return frame if name is None or name in frame else frame.rename(columns={"row": name})


def _exact(cells: pd.Series) -> pd.Series:
    """Cells of many columns share one here, so a writer must not take True for 1, or write 1 as 1.0."""

    def spelt(cell: object) -> object:
        if isinstance(cell, float) and cell.is_integer():
            return int(cell)
        return str(cell) if isinstance(cell, bool) else cell

    return pd.Series([spelt(cell) for cell in cells], cells.index, dtype=object)
