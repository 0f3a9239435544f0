"""Inputs that lie in no table: an array of any kind of input in a .npy or .npz, or image files."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.domain import Domain
from whybox.domains.image import files
from whybox.domains.image.images import as_images
from whybox.domains.registry import domain_for
from whybox.errors import WhyboxError
from whybox.io import arrays
from whybox.io.columns import find
from whybox.io.folders import walk
from whybox.io.roles import Roles, Rows
from whybox.io.tables import parquet, workbook
from whybox.workflows.labels import joined_by_name
from whybox.workflows.preview import class_positions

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
