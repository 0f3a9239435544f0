"""The data of a fit: which of a table's columns play which part."""

import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from whybox.blackbox import BlackBox
from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.columns import Names, find, matching, rejoined
from whybox.io.concepts import BLANK, TRUTH, spelling
from whybox.io.roles import Roles, Rows, id_text
from whybox.io.table_options import TableOptions
from whybox.io.tables import whole
from whybox.workflows.input_files import is_table, read_inputs
from whybox.workflows.jobs import opened_table
from whybox.workflows.labels import check_join, read_labels, true_classes


@dataclass(frozen=True)
class TrainingData:
    """A file, and what the user says of it. A list that was split at commas may hold the pieces of a name."""

    path: Path
    files: tuple[str | Path | None, ...]  # all that the fit reads, which no output may replace
    options: TableOptions
    id: str | None
    labels: Path | None
    text: str | None
    scores: list[str]
    features: list[str]
    ignore: list[str]
    classes: list[str]
    concepts: list[str] | None = None  # columns of labels; if None, `labels` gives the true classes
    ruled: list[str] = field(default_factory=list)  # the columns that rules and constraints speak of
    holdout: str | None = None
    weights: str | None = None
    logits: bool = False
    size: tuple[int, int] | None = None  # for images that differ

    def read(self, box: BlackBox | None) -> tuple[Roles, Rows]:
        """Return the roles and the rows. What is known of those includes `holdout` and `sample_weight`."""
        tabular, labels, beside = is_table(self.path), None, {}
        if self.concepts is None and tabular and self.labels and not self.labels.is_file():
            beside = {"y": str(self.labels)}
        else:
            labels = read_labels(self.labels, self.id, self.options, {}, by_name=not tabular)
            beside = true_classes(labels, None, self.classes) if self.concepts is None else {}
        named = {"holdout": self.holdout, "sample_weight": self.weights}
        roles = Roles(beside=beside | {key: name for key, name in named.items() if name})
        if tabular:
            roles, rows = self._table(roles, labels, box)
        elif self.features or self.ignore or self.ruled or self.scores or self.text:
            raise WhyboxError(f"{self.path} is no table, and has no columns. Leave out the flags for tables.")
        else:
            roles = replace(roles, concepts=self._concepts([], labels))
            rows = read_inputs(self.path, roles, labels, size=self.size)
        if "concepts" in rows.known:
            counts = ", ".join(f"{name} {count:,}" for name, count in rows.known["concepts"].count().items())
            print(f"Labelled rows: {counts}.", file=sys.stderr)
        return roles, rows

    def _table(self, roles: Roles, labels: pd.DataFrame | None, box: BlackBox | None) -> tuple[Roles, Rows]:
        labelled = [] if labels is None else list(labels.columns)
        with opened_table(self.path, self.options, self.text) as table:
            held, na = table.names, self.options.na
            matching(roles.beside.values(), [*labelled, *held])
            concepts, scores = self._concepts(held, labels), rejoined(self.scores, held)
            others = [
                *scores,
                *rejoined(self.ignore, held),
                *filter(None, (self.id, self.holdout, self.weights)),
            ]
            features, text = self._inputs(held, box, {*concepts.values(), *matching(others, held)})
            roles = replace(roles, features=features, concepts=concepts, id=self.id, scores=scores, text=text)
            roles = replace(
                roles, classes=self.classes or None, logits=self.logits, na=None if na is None else [*na]
            )
            # What the model does not declare is left to the cells, as far as they leave no doubt.
            declared = box.column_types if box else {}
            names, unknown = Names(declared), ColumnType("input" if box else "any")
            types = {each: declared.get(names.find(each), unknown) for each in features}
            rows = roles.split(
                whole(table, roles.types(held, types, self.options.stated(held, labelled))), labels
            )
        if labels is not None and rows.ids is not None:
            check_join(labels, pd.Index(id_text(rows.ids)))
        shown = ", ".join(map(str, features[:40])) + (", …" if len(features) > 40 else "")
        what = f"rows, with {len(features)} inputs: {shown}" if features else f"texts, in the column {text}"
        print(f"{len(rows.X):,} {what}.", file=sys.stderr)
        return roles.learned_from(rows.X), rows

    def _concepts(self, held: list[str], labels: pd.DataFrame | None) -> dict[str, str]:
        labelled = [] if labels is None or self.concepts is None else list(labels.columns)
        concepts = rejoined(self.concepts or [], [*held, *labelled]) or labelled
        return dict(zip(concepts, matching(concepts, [*held, *labelled]), strict=True))

    def _inputs(self, held: list[str], box: BlackBox | None, taken: set[str]) -> tuple[list[str], str | None]:
        """Return the model's columns, which are none if it reads only texts, and the column of texts."""
        own = box.columns if box else None
        text = self.text and matching([self.text], held, "column of texts named")[0]
        if text and not (self.features or own):
            return [], text
        if box and own and not self.features:
            # Under the model's own names, except where LightGBM or ONNX has respelled them.
            found = matching(own, held, "column for the model's input")
            features = found if box._declared.respelled else list(own)
        else:
            features = matching(rejoined(self.features, held), held) or [e for e in held if e not in taken]
        # A model that names its inputs is given only those, so a rule may read other columns too.
        more = dict.fromkeys([*(self.ruled if own else []), text])
        features += [name for name in more if name in held and find(name, features) is None]
        return features, text and find(text, features)


def marked_rows(column: pd.Series) -> Any:
    """Read a column of yes and no, in which an empty cell is no."""
    marks = column.map(
        lambda cell: 0 if pd.isna(cell) or spelling(cell) in BLANK else TRUTH.get(spelling(cell))
    )
    if marks.isna().any():
        raise WhyboxError(f"Expected yes or no in {column.name!r}, got {column[marks.isna()].iloc[0]!r}.")
    return marks.to_numpy(dtype=bool)
