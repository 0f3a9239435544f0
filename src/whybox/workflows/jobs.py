"""A question for an explainer, and how to read the rows that it is asked about."""

import math
import sys
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.core.features import MOST_CATEGORIES
from whybox.domains.image.saving import write_changed
from whybox.errors import WhyboxError, warn
from whybox.io.atomic import claim_folder
from whybox.io.column_types import ColumnType, TableOptions
from whybox.io.roles import Roles, Rows, id_text
from whybox.io.tables import Table, open_table
from whybox.io.tables.parquet import CHUNK_ROWS
from whybox.results import BLACK_BOX, Drivers, Explanations, Reasons, Recourse, WhatIf
from whybox.storage import Run
from whybox.workflows.input_files import is_table, read_inputs, read_labels, true_classes

CHUNK_TEXTS = 2048
CHUNK_VALUES = 2**22  # of images and other arrays
CHUNK_WHAT_IFS = 2**19
MOST_ROWS = 10 * CHUNK_ROWS  # in a worker's partition, and in the sample for an audit or a report

Advice = Reasons | Recourse | Drivers
Result = Explanations | WhatIf | Advice


@dataclass(frozen=True)
class Job:
    """How to read the inputs in `source`, and which of an explainer's methods to call on them."""

    source: Path
    roles: Roles
    options: TableOptions
    labels: pd.DataFrame | None = None
    method: str = "explain"
    arguments: Mapping[str, Any] = field(default_factory=dict)
    edits: Path | None = None  # a folder for the images that a what-if edits
    only: str | None = None  # the id of the one input that is asked about

    def with_labels(self, path: Path | None, explainer: Any = None, classes: Any = None) -> Self:
        """Add what --labels names. Given the model's `classes`, it may be the true ones, or their column."""
        roles, tabular = self.roles, takes_tables(explainer) if explainer else is_table(self.source)
        if roles.text and not tabular:
            raise WhyboxError("These inputs are no texts in a table. Leave out --text.")
        if path is None:
            return self
        if classes is not None and tabular and not path.is_file():
            several = explainer and explainer._output.answers_with == "labels"  # each has a column
            columns = {f"y {e}": e for e in str(path).split(",")} if several else {"y": str(path)}
            return replace(self, roles=replace(roles, beside=roles.beside | columns))
        known = remembered_types(explainer, roles) if explainer else {}
        labels = read_labels(path, roles.id, self.options, known, not tabular)
        if classes is not None and not Roles(concepts=roles.concepts).known_in([labels]):
            truth = true_classes(labels, roles.beside.get("by"), classes)
            roles = replace(roles, beside=roles.beside | truth)
        return replace(self, roles=roles, labels=labels)

    def inputs(self, explainer: Any) -> Rows:
        """Open inputs that lie in no table."""
        return read_inputs(self.source, self.roles, self.labels, explainer._domain)

    def chunks(self, explainer: Any, part: Table | Rows | None = None) -> Generator[Rows, None, None]:
        """Yield all the inputs, or those of one `part`, some at a time."""
        if part is None and takes_tables(explainer):
            with self.table() as table:
                yield from self._rows(explainer, table)
        elif isinstance(part, Table):
            yield from self._rows(explainer, part)
        else:
            rows = part or self.inputs(explainer)
            yield from map(rows.take, slices(rows))

    def asked(self, chunks: Iterable[Rows]) -> Iterator[Rows]:
        """These inputs, or `only` those of one id. Without ids, that is the number that results give."""
        found, start = self.only is None, 0
        for rows in chunks:
            if self.only is None:
                yield rows
                continue
            ids = pd.Series(range(start, start := start + len(rows.X))) if rows.ids is None else rows.ids
            if len(at := np.flatnonzero(id_text(ids) == self.only)):
                found = True
                yield rows._replace(ids=ids).take(at)
        if not found:
            raise WhyboxError(f"{self.source} has no row {self.only!r}. Give an id, or a number from 0.")

    def sample(self, explainer: Any, most: int = MOST_ROWS) -> Rows:
        """Return all the inputs, or rows spread evenly over a very long table."""
        if not takes_tables(explainer):
            return self.inputs(explainer)
        with self.table() as table:
            if (step := math.ceil(len(table) / most)) > 1:
                print(f"Using one in {step} of the {len(table):,} rows.", file=sys.stderr)
            kept = [e.take(np.flatnonzero(e.X.index % step == 0)) for e in self._rows(explainer, table)]
        return Rows.joined(kept).named()

    def claim_edits(self, explainer: Any) -> None:
        if self.edits and explainer._domain.image_format is None:
            raise WhyboxError("Only edited images go to a folder, and this run has none. Leave out --edits.")
        if self.edits:
            claim_folder(self.edits, self.source)

    def answer(self, explainer: Any, rows: Rows) -> Result:
        result = getattr(explainer, self.method)(rows.X, **self.arguments, **rows.known)
        if isinstance(result, Recourse) and (lacking := int((~result.found).sum())):
            warn(f"No recourse was found for {lacking:,} of {len(result):,} rows. Text and JSON name them.")
        if isinstance(result, WhatIf):
            result = self._with_edits(explainer, rows.X, result)
        if rows.ids is None:
            return result
        if isinstance(result, Advice):
            return replace(result, index=pd.Index(rows.ids))
        return replace(result, concepts=result.concepts.set_axis(pd.Index(rows.ids)))

    def _rows(self, explainer: Any, table: Table) -> Iterator[Rows]:
        if not self.roles.features and not self.roles.text:
            raise WhyboxError(f"Name the column of texts with --text, or text=: one of {table.names[:12]}.")
        most = CHUNK_TEXTS if self.roles.text else CHUNK_ROWS
        size = min(most, CHUNK_WHAT_IFS // max(int(explainer._fit.vocabulary.sizes.sum()), 1))
        return self.roles.read(table, remembered_types(explainer, self.roles), self.labels, size)

    @contextmanager
    def table(self) -> Iterator[Table]:
        with open_table(self.source, replace(self.options, prose=self.roles.text)) as table:
            if not len(table):
                raise WhyboxError(f"Expected rows in {self.source}, got only a header.")
            yield table

    def _with_edits(self, explainer: Any, X: Any, result: WhatIf) -> WhatIf:
        """Write the edited images; or keep the edited texts as `inputs`, which `frame_of` then lists."""
        if self.edits and result.inputs is not None:
            write_changed(explainer._domain.open(X), explainer._domain.open(result.inputs), self.edits)
        if not self.roles.text or (result.inputs is None and result.measured_on != BLACK_BOX):
            return result
        edited = X if result.inputs is None else result.inputs
        return replace(result, inputs=edited[self.roles.text] if self.roles.features else edited)


def takes_tables(explainer: Any) -> bool:
    """Tell whether its inputs are read from a table's file, as rows or as one column."""
    return explainer._domain.feature_names is not None or explainer._domain.files == "tables"


def slices(rows: Rows) -> list[slice]:
    """Cut an array of inputs into chunks."""
    size = int(np.clip(CHUNK_VALUES // math.prod(getattr(rows.X, "shape", ())[1:]), 1, CHUNK_ROWS))
    return [slice(start, start + size) for start in range(0, len(rows.X), size)]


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
        if feature is not None or dtype != np.float64:
            types[name] = ColumnType.of(dtype, values, complete, feature and feature.gaps)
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
    name = (result.index if isinstance(result, Advice) else result.concepts.index).name
    return frame if name is None or name in frame else frame.rename(columns={"row": name})


def _exact(cells: pd.Series) -> pd.Series:
    """Cells of many columns share one here, so a writer must not take True for 1, or write 1 as 1.0."""

    def spelt(cell: object) -> object:
        if isinstance(cell, float) and cell.is_integer():
            return int(cell)
        return str(cell) if isinstance(cell, bool) else cell

    return pd.Series([spelt(cell) for cell in cells], cells.index, dtype=object)
