"""What a command reads beside a table: a second table of labels, and inputs in an array or in image files."""

import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whybox.blackbox.reading import label_key
from whybox.core.domain import Domain
from whybox.domains.image import files
from whybox.domains.image.images import as_images
from whybox.domains.registry import domain_for
from whybox.errors import WhyboxError, warn
from whybox.io import arrays
from whybox.io.column_types import ColumnType, TableOptions
from whybox.io.columns import Names, find, matching
from whybox.io.folders import walk
from whybox.io.roles import Roles, Rows, id_text
from whybox.io.tables import open_table, parquet, whole, workbook

FOLDER = "folder"  # stands for a column that holds each input's folder, or its label in a .npz


def is_table(path: Path) -> bool:
    if path.is_dir():
        held = {each.suffix.lower() for each in walk(path)}
        return held.isdisjoint(files.SUFFIXES) and not held.isdisjoint(parquet.SUFFIXES)
    archive = path.is_file() and path.suffix.lower() not in workbook.WORKBOOKS and zipfile.is_zipfile(path)
    return path.suffix.lower() not in {*files.SUFFIXES, *arrays.SUFFIXES, ".zip"} and not archive


def read_inputs(
    path: Path,
    roles: Roles,
    labels: pd.DataFrame | None,
    domain: Domain | None = None,
    size: tuple[int, int] | None = None,
) -> Rows:
    """Open the inputs, as far as possible unread, with the columns of `labels` that `roles` names.

    `domain` is that of the fit. For a first fit, `size` is that of image files which differ.
    """
    if not path.exists():
        raise WhyboxError(f"There is no file or folder {path}. Check the path.")
    opens_paths = domain is not None and domain.files == "paths"
    if path.suffix.lower() in arrays.SUFFIXES and not opens_paths:
        X, folders = arrays.read_arrays(path)
        X, names = (domain or domain_for(np.asarray(X))).load(np.asarray(X)), pd.RangeIndex(len(X))
    else:
        opened: Any = domain.open(path) if domain and opens_paths else as_images(path, size=size)
        X, folders, names = opened, opened.labels, opened.index
    if not len(names):
        raise WhyboxError(f"Expected inputs in {path}, got none.")
    table = pd.DataFrame(index=names) if labels is None else joined_by_name(labels, names)
    if folders is not None and find(FOLDER, table.columns) is None:
        table[FOLDER] = folders
    if roles.beside and table.columns.empty:
        raise WhyboxError("These inputs have no groups. Put them in a folder for each, or give --labels.")
    return Rows(X, roles.known_in([table]), names.to_series(), folders)


def with_folder_classes(rows: Rows, classes: np.ndarray) -> Rows:
    """Unless true classes are given, they are the inputs' folders, if the model has a class for each."""
    if rows.folders is None or rows.ids is None or (at := class_positions(rows.folders, classes)).min() < 0:
        return rows
    return rows._replace(known={"y": pd.Series(classes[at], rows.ids.index)} | rows.known)


def read_labels(
    path: Path, id: str | None, options: TableOptions, known: Mapping[Any, ColumnType], by_name: bool
) -> pd.DataFrame:
    """Index the labels by `id`. With `by_name` that may be left out for the first column of file names."""
    if id is None and not by_name:
        raise WhyboxError("--labels needs --id: the column that both files have, and that names each row.")
    with open_table(path, options if by_name else replace(options, sheet=None)) as table:
        if id is None:
            cells = whole(table, dict.fromkeys(table.names, ColumnType("id"))).astype(str)
            id = max(table.names, key=lambda name: cells[name].str.contains(r"\.[A-Za-z]{3,4}$").any())
        id, wanted = matching([id], table.names, "id column in the labels named")[0], Names(known)
        types = {name: known.get(wanted.find(name), ColumnType()) for name in table.names}
        labels = whole(table, types | options.stated(table.names, None) | {id: ColumnType("id")})
    ids = id_text((labels := labels.drop_duplicates()).pop(id))
    if ids.isna().any():
        raise WhyboxError(f"Some rows of the labels have no {id!r}. Fill it in, or remove them.")
    for twice in ids[ids.duplicated()]:
        raise WhyboxError(f"The labels have different rows for {id} {twice!r}. Keep one row for each id.")
    return labels.set_axis(pd.Index(ids))


def true_classes(labels: pd.DataFrame, by: str | None, classes: Iterable[Any]) -> dict[str, str]:
    """Return the argument `y` and its column: that which holds `classes`, or else the only one."""
    left = [name for name in labels.columns if not by or find(name, [by]) is None]
    found = {name: class_positions(labels[name].dropna().unique(), classes) for name in left}
    fitting = [name for name, each in found.items() if len(each) and each.min() >= 0]
    if len(left) < len(labels.columns):  # the file is there for its groups
        return {"y": fitting[0]} if len(fitting) == 1 else {}
    if len(left := fitting or left) != 1:
        raise WhyboxError(f"Expected one column of true classes in the labels, got {left[:12] or 'none'}.")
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
        raise WhyboxError(f"No id in the labels, such as {list(lost[:3])}, names an input: {list(ids[:3])}.")
    if len(lost) > spare:
        warn(f"{len(lost):,} of {len(labels):,} labelled ids name no input, first {lost[0]!r}.")


def class_positions(labels: Iterable[Any], classes: Iterable[Any]) -> np.ndarray:
    """Return each label's position among `classes`, whatever its letter case, or -1."""
    positions = {label_key(name).casefold(): at for at, name in enumerate(classes)}
    return np.array([positions.get(label_key(each).casefold(), -1) for each in labels], int)


def read_columns(path: Path, options: TableOptions, names: list[str], id: str | None) -> pd.DataFrame:
    """Read the columns of these names, or else all but `id`."""
    with open_table(path, options) as table:
        names = names or [each for each in table.names if [each] != matching([id] if id else [], table.names)]
        held, stated = matching(names, table.names), options.stated(table.names)
        return whole(table, {at: stated.get(at, ColumnType()) for at in held})[held].set_axis(names, axis=1)
