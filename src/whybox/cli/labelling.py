"""What --labels names: concept labels, groups or true classes, in a second table or in a column."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whybox.blackbox.reading import label_key
from whybox.domains.image.files import SUFFIXES
from whybox.errors import WhyboxError, warn
from whybox.io.column_types import ColumnType
from whybox.io.columns import Names, find, matching
from whybox.io.roles import Roles, Rows, by_id
from whybox.io.table_options import TableOptions
from whybox.io.tables import open_table, whole

FOLDER = "folder"  # stands for a column that holds each image's folder


def is_column(labels: Path | None) -> bool:
    return labels is not None and not labels.is_file()


def read_labels(
    path: Path | None, id: str | None, options: TableOptions, known: Mapping[Any, ColumnType]
) -> pd.DataFrame | None:
    if path is None:
        return None
    if id is None:
        raise WhyboxError("--labels needs --id: the column that both files have, and that names each row.")
    with open_table(path, replace(options, sheet=None)) as table:
        wanted = Names(known)
        types = {name: known.get(wanted.find(name), ColumnType()) for name in table.names}
        types |= options.stated(table.names, None)
        types[matching([id], table.names, "id column in the labels named")[0]] = ColumnType("id")
        return by_id(whole(table, types), id)


def of_images(path: Path | None, id: str | None, options: TableOptions) -> pd.DataFrame | None:
    """Labels by file name. Unless `id` says where that is, it is the first column that holds such names."""
    if path is not None and id is None:
        with open_table(path, options) as table:
            cells = whole(table, dict.fromkeys(table.names, ColumnType("id")))
        endings = tuple(SUFFIXES)
        named = [name for name in cells if cells[name].astype(str).str.lower().str.endswith(endings).any()]
        id = (named or list(cells.columns))[0]
    return read_labels(path, id, options, {})


def true_classes(
    labels: pd.DataFrame | None, taken: Iterable[str | None], classes: Iterable[Any] | None
) -> dict[str, str]:
    """The argument `y` and its column: the one with no other part; of several, the one of `classes`."""
    if labels is None:
        return {}
    others, known = Names(filter(None, taken)), {_key(each) for each in ([] if classes is None else classes)}
    left = [name for name in labels.columns if others.find(name) is None]
    fitting = [name for name in left if set() < set(map(_key, labels[name].dropna().unique())) <= known]
    left = fitting or left
    if len(left) != 1 and len(left) == len(labels.columns):
        raise WhyboxError(
            f"Expected one column of true classes beside the names in the labels, got {left[:12] or 'none'}."
        )
    return {"y": left[0]} if len(left) == 1 else {}


def _key(label: Any) -> str:
    return label_key(label).casefold()


def labelled_images(images: Any, labels: pd.DataFrame | None, roles: Roles) -> Rows:
    """Images with their concept labels, and with the columns that `roles` has beside them."""
    table = pd.DataFrame(index=images.index) if labels is None else _by_name(labels, images.index)
    if images.labels is not None and find(FOLDER, table.columns) is None:
        table[FOLDER] = images.labels
    if roles.beside and table.columns.empty:
        raise WhyboxError("These images have no groups. Put them in a folder for each, or give --labels.")
    known: dict[str, Any] = {
        key: table[matching([name], table.columns)[0]] for key, name in roles.beside.items()
    }
    found = {
        name: table[held] for name, each in roles.concepts.items() if (held := find(each, table.columns))
    }
    return Rows(images, known | ({"concepts": pd.DataFrame(found)} if found else {}))


def with_folder_classes(rows: Rows, classes: np.ndarray) -> Rows:
    """Unless true classes are given, they are the images' folders, if the model has a class for each."""
    folders = getattr(rows.X, "labels", None)
    named = {_key(each): each for each in classes.tolist()}
    found = [] if folders is None else [named.get(_key(each)) for each in folders.tolist()]
    if not found or None in found:
        return rows
    return rows._replace(known={"y": pd.Series(found, rows.X.index)} | rows.known)


def _by_name(labels: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """A row for each image. The labels may give its path in the folder, or its name if no other has it."""
    paths, labels = names.astype(str), labels.set_axis(labels.index.str.replace("\\", "/"))
    bare = paths.str.rpartition("/").get_level_values(2)
    keys = paths.where(paths.isin(labels.index) | bare.duplicated(keep=False), bare)
    if not (found := keys.isin(labels.index)).any():
        raise WhyboxError(
            f"No name in the labels is an image's. The labels have {list(labels.index[:3])}, and the images "
            f"are {list(paths[:3])}."
        )
    if (lost := min(len(labels), len(keys)) - found.sum()) > 0:
        warn(f"{lost:,} of the labels name no image, first {labels.index.difference(keys)[0]!r}.")
    return labels.astype(object).reindex(keys).set_axis(names)
