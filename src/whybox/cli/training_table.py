"""The table of a fit: which of its columns play which part."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from whybox.blackbox import BlackBox
from whybox.cli.declared import Declared
from whybox.cli.flags import ColumnFlags, FileFlags, ModelFlags, listed
from whybox.cli.labelling import is_column, read_labels, true_classes
from whybox.cli.opening import table_options
from whybox.errors import WhyboxError, warn
from whybox.io.column_types import ColumnType
from whybox.io.columns import Names, find, matching, rejoined
from whybox.io.concepts import BLANK, TRUTH, spelling
from whybox.io.roles import Roles, Rows, id_text
from whybox.io.tables import open_table, whole
from whybox.workflows.jobs import with_stated


@dataclass(frozen=True)
class Named:
    """The columns that the user named."""

    concepts: Declared
    features: list[str]
    ignore: list[str]
    holdout: str | None
    weights: str | None
    discovers: bool = False  # --labels then gives the true classes


def read(
    path: Path, named: Named, box: BlackBox | None, model: ModelFlags, columns: ColumnFlags, files: FileFlags
) -> tuple[Roles, Rows, dict[str, Any]]:
    """The roles, the rows, and the fit's `holdout` and `sample_weight`."""
    options, beside = table_options(files), {}
    if named.discovers and is_column(columns.labels):
        labels, beside = None, {"y": str(columns.labels)}
    else:
        labels = read_labels(columns.labels, columns.id, options, {})
        beside = true_classes(labels, [], listed(model.classes)) if named.discovers else {}
    labelled = [] if labels is None else list(labels.columns)
    with open_table(path, replace(options, prose=columns.text)) as opened:
        if not len(opened):
            raise WhyboxError(f"Expected rows in {path}, got only a header.")
        matching(beside.values(), [*labelled, *opened.names], "file or column of true classes named")
        roles = _roles(opened.names, [] if named.discovers else labelled, named, box, model, columns)
        roles = replace(roles, na=None if options.na is None else list(options.na), beside=beside)
        extras = matching(filter(None, (named.holdout, named.weights)), opened.names)
        types = dict.fromkeys(extras, ColumnType()) | roles.types(opened.names, _input_types(box, roles))
        table = whole(opened, with_stated(types, options.stated(opened.names, labelled)))
    rows = roles.split(table, labels)
    if labels is not None and rows.ids is not None:
        _check_join(labels, rows.ids)
    _announce(rows)
    return roles.learned_from(rows.X), rows, _extras(table, named)


def _roles(
    held: list[str],
    labelled: list[str],
    named: Named,
    box: BlackBox | None,
    model: ModelFlags,
    columns: ColumnFlags,
) -> Roles:
    concepts = rejoined(named.concepts.labels, [*held, *labelled]) or labelled
    sources = dict(zip(concepts, matching(concepts, [*held, *labelled]), strict=True))
    scores = rejoined(listed(columns.scores), held)
    others = [
        *scores,
        *rejoined(named.ignore, held),
        *filter(None, (columns.id, named.holdout, named.weights)),
    ]
    features = _features(
        held, rejoined(named.features, held), box, {*sources.values(), *matching(others, held)}
    )
    if box and box.columns:
        # A model that names its inputs is given only those, so a rule may read other columns too.
        features += [name for name in named.concepts.columns if name in held and find(name, features) is None]
    text = columns.text and matching([columns.text], held, "column of texts named")[0]
    if text and (named.features or (box and box.columns)):
        features += [text] if find(text, features) is None else []
        text = find(text, features)
    elif text:
        features = []
    return Roles(
        text=text,
        features=features,
        concepts=sources,
        id=columns.id,
        scores=scores,
        classes=listed(model.classes) or None,
        logits=box is None and (model.output_kind or "").lower() == "logits",
    )


def _input_types(box: BlackBox | None, roles: Roles) -> dict[Any, ColumnType]:
    """Those that the model declares. Any other is left to the cells, as far as they leave no doubt."""
    if box is None:
        return {}
    names = Names(box.column_types)
    return {each: box.column_types.get(names.find(each), ColumnType("input")) for each in roles.features}


def _features(held: list[str], named: list[str], box: BlackBox | None, taken: set[str]) -> list[str]:
    """Under the model's own names, except where LightGBM or ONNX has respelled them."""
    if named or not (box and box.columns):
        return matching(named, held) or [name for name in held if name not in taken]
    found = matching(box.columns, held, "column for the model's input")
    return found if box._declared.respelled else list(box.columns)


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
    names = [str(name) for name in pd.DataFrame(rows.X).columns]
    shown = ", ".join(names[:40]) + (", …" if len(names) > 40 else "")
    what = f"texts, in the column {shown}" if rows.X.ndim == 1 else f"rows, with {len(names)} inputs: {shown}"
    print(f"{len(rows.X):,} {what}.", file=sys.stderr)
    if "concepts" in rows.known:
        counts = ", ".join(f"{name} {count:,}" for name, count in rows.known["concepts"].count().items())
        print(f"Labelled rows: {counts}.", file=sys.stderr)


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
