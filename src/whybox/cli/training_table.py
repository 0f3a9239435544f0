"""The table of a fit: which of its columns play which part."""

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from whybox.blackbox import BlackBox
from whybox.cli.flags import ColumnFlags, FileFlags, ModelFlags, listed
from whybox.cli.opening import read_labels
from whybox.data.columns import find, matching
from whybox.data.concepts import BLANK, TRUTH, spelling
from whybox.data.roles import Roles, Rows, id_text
from whybox.data.tables import read_table
from whybox.errors import WhyboxError, warn


@dataclass(frozen=True)
class Named:
    """The columns that the user named."""

    concepts: list[str]
    features: list[str]
    ignore: list[str]
    holdout: str | None
    weights: str | None


def read(
    path: Path, named: Named, box: BlackBox | None, model: ModelFlags, columns: ColumnFlags, files: FileFlags
) -> tuple[Roles, Rows, dict[str, Any]]:
    """The roles, the rows, and the fit's `holdout` and `sample_weight`."""
    text = (columns.id,) if columns.id else ()
    table = read_table(path, **asdict(files), text=text, shares=tuple(listed(columns.scores)))
    if table.empty:
        raise WhyboxError(f"Expected rows in {path}, got only a header.")
    labels = read_labels(columns, columns.id, files)
    concepts = named.concepts or ([] if labels is None else list(labels.columns))
    if not concepts:
        raise WhyboxError("Name the columns of concept labels with --concepts a,b,c, or give --labels.")
    available = dict.fromkeys([*table.columns, *([] if labels is None else labels.columns)])
    sources = dict(zip(concepts, matching(concepts, available), strict=True))
    others = [
        *listed(columns.scores),
        *named.ignore,
        *filter(None, (columns.id, named.holdout, named.weights)),
    ]
    taken = [*sources.values(), *matching(others, table.columns)]
    roles = Roles(
        features=_features(table, named.features, box, taken),
        concepts=sources,
        id=columns.id,
        scores=listed(columns.scores),
        classes=listed(model.classes) or None,
        logits=box is None and (model.output_kind or "").lower() == "logits",
    )
    rows = roles.split(table, labels)
    if labels is not None and rows.ids is not None:
        _check_join(labels, rows.ids)
    _announce(rows)
    return roles.learned_from(rows.X), rows, _extras(table, named)


def _features(table: pd.DataFrame, named: list[str], box: BlackBox | None, taken: list[str]) -> list[str]:
    """Under the model's own names, except where LightGBM or ONNX has respelled them."""
    if named or not (box and box.columns):
        return matching(named, table.columns) or [name for name in table.columns if name not in taken]
    found = matching(box.columns, table.columns, "column for the model's input")
    return found if box.matches_loosely else list(box.columns)


def _check_join(labels: pd.DataFrame, ids: pd.Series) -> None:
    lost = labels.index[~labels.index.isin(id_text(ids))]
    if len(lost) == len(labels):
        raise WhyboxError(
            f"No id in the labels is in the table. The labels have {list(lost[:3])}, and the table has "
            f"{list(ids[:3])}."
        )
    if len(lost):
        warn(f"{len(lost):,} of {len(labels):,} labelled ids are not in the table, first {lost[0]!r}.")


def _announce(rows: Rows) -> None:
    names = [str(name) for name in rows.X.columns]
    shown = ", ".join(names[:40]) + (", …" if len(names) > 40 else "")
    counts = ", ".join(f"{name} {count:,}" for name, count in rows.known["concepts"].count().items())
    print(
        f"{len(rows.X):,} rows, with {len(names)} inputs: {shown}.\nLabelled rows: {counts}.", file=sys.stderr
    )


def _extras(table: pd.DataFrame, named: Named) -> dict[str, Any]:
    extras = {}
    if named.weights:
        extras["sample_weight"] = table[find(named.weights, table.columns)]
    if named.holdout:
        column = table[find(named.holdout, table.columns)]
        marks = column.map(
            lambda cell: 0 if pd.isna(cell) or spelling(cell) in BLANK else TRUTH.get(spelling(cell))
        )
        if marks.isna().any():
            raise WhyboxError(
                f"Expected yes or no in {named.holdout!r}, got {column[marks.isna()].iloc[0]!r}."
            )
        extras["holdout"] = marks.to_numpy(dtype=bool)
    return extras
