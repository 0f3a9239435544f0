"""CSV, TSV, gzip, xlsx and Parquet files as pandas frames, whole or a chunk at a time."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from whybox.errors import WhyboxError
from whybox.io.atomic import scratch_folder
from whybox.io.column_types import ColumnType, TableOptions
from whybox.io.tables.parquet import Table, is_parquet
from whybox.io.tables.text import spooled


@contextmanager
def open_table(source: str | os.PathLike[str], options: TableOptions | None = None) -> Iterator[Table]:
    """A file, or a folder of Parquet files."""
    path, options = Path(source), options or TableOptions()
    if not path.exists():
        raise WhyboxError(f"There is no file {path}. Check the path.")
    with scratch_folder() as scratch:
        yield Table.open(path, options) if is_parquet(path) else spooled(path, scratch / "cells", options)


def whole(table: Table, types: Mapping[str, ColumnType]) -> pd.DataFrame:
    """Read all the rows of the columns that `types` names."""
    return next(table.chunks(types, max(len(table), 1)), pd.DataFrame(columns=list(types)))


def read_table(path: str | os.PathLike[str], text: bool = False, **options: Any) -> pd.DataFrame:
    """The whole of a file. With `text`, the cells stay as typed. The rest is for `TableOptions`."""
    with open_table(path, given := TableOptions(**options)) as table:
        types = dict.fromkeys(table.names, ColumnType("id" if text else "any"))
        return whole(table, types | given.stated(table.names))
