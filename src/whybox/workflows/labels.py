"""What --labels names: concept labels, groups or true classes, in a second table or in a column."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from whybox.errors import WhyboxError, warn
from whybox.io.column_types import ColumnType
from whybox.io.columns import Names, matching
from whybox.io.roles import by_id
from whybox.io.table_options import TableOptions
from whybox.io.tables import open_table, whole
from whybox.workflows.preview import class_positions


def read_labels(
    path: Path | None, id: str | None, options: TableOptions, known: Mapping[Any, ColumnType], by_name: bool
) -> pd.DataFrame | None:
    """Index the labels by `id`. With `by_name` that may be left out for the first column of file names."""
    if path is None:
        return None
    if id is None and not by_name:
        raise WhyboxError("--labels needs --id: the column that both files have, and that names each row.")
    with open_table(path, options if by_name else replace(options, sheet=None)) as table:
        if id is None:
            cells = whole(table, dict.fromkeys(table.names, ColumnType("id"))).astype(str)
            id = max(table.names, key=lambda name: cells[name].str.contains(r"\.[A-Za-z]{3,4}$").any())
        wanted = Names(known)
        types = {name: known.get(wanted.find(name), ColumnType()) for name in table.names}
        types |= options.stated(table.names, None)
        types[matching([id], table.names, "id column in the labels named")[0]] = ColumnType("id")
        return by_id(whole(table, types), id)


def true_classes(labels: pd.DataFrame | None, by: str | None, classes: Iterable[Any]) -> dict[str, str]:
    """Return the argument `y` and its column: that which holds `classes`, or else the only one."""
    if labels is None:
        return {}
    left = [name for name in labels.columns if Names(filter(None, [by])).find(name) is None]
    found = {name: class_positions(labels[name].dropna().unique(), classes) for name in left}
    fitting = [name for name, each in found.items() if len(each) and each.min() >= 0]
    if len(left) < len(labels.columns):  # the file is there for its groups
        return {"y": fitting[0]} if len(fitting) == 1 else {}
    if len(left := fitting or left) != 1:
        raise WhyboxError(
            f"Expected one column of true classes beside the names in the labels, got {left[:12] or 'none'}."
        )
    return {"y": left[0]}


def joined_by_name(labels: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """Return a row for each file. The labels may give its path, or its name if no other has it."""
    paths, labels = names.astype(str), labels.set_axis(labels.index.str.replace("\\", "/"))
    bare = paths.str.rpartition("/").get_level_values(2)
    keys = paths.where(paths.isin(labels.index) | bare.duplicated(keep=False), bare)
    check_join(labels, keys, spare=max(len(labels) - len(keys), 0))
    return labels.astype(object).reindex(keys).set_axis(names)


def check_join(labels: pd.DataFrame, ids: pd.Index, spare: int = 0) -> None:
    """Warn if more than `spare` of the labels name no input, and stop if all do."""
    lost = labels.index[~labels.index.isin(ids)]
    if len(lost) == len(labels):
        raise WhyboxError(
            f"No id in the labels names an input. The labels have {list(lost[:3])}, and the inputs are "
            f"{list(ids[:3])}."
        )
    if len(lost) > spare:
        warn(f"{len(lost):,} of {len(labels):,} labelled ids name no input, first {lost[0]!r}.")
