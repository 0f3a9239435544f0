"""CSV, TSV, gzip, xlsx and Parquet files as pandas frames, whole or a chunk at a time."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from whybox.data.column_types import ColumnType
from whybox.data.columns import matching
from whybox.data.table_options import TableOptions
from whybox.data.tables.parquet import ParquetTable, is_parquet
from whybox.data.tables.text import open_text
from whybox.errors import WhyboxError


class Table(Protocol):
    """An open table. `types` names the columns to read. The index counts rows from 0."""

    @property
    def names(self) -> list[str]: ...

    def __len__(self) -> int: ...

    def chunks(self, types: Mapping[str, ColumnType], rows: int) -> Iterator[pd.DataFrame]: ...


@contextmanager
def open_table(source: str | os.PathLike[str], options: TableOptions | None = None) -> Iterator[Table]:
    """A file, or a folder of Parquet files."""
    path, options = Path(source), options or TableOptions()
    if not path.exists():
        raise WhyboxError(f"There is no file {path}. Check the path.")
    if is_parquet(path):
        yield ParquetTable.open(path, options)
    else:
        with open_text(path, options) as table:
            yield table


def whole(table: Table, types: Mapping[str, ColumnType]) -> pd.DataFrame:
    return next(table.chunks(types, max(len(table), 1)), pd.DataFrame(columns=list(types)))


def read_table(
    path: str | os.PathLike[str], text: bool | tuple[str, ...] = False, **options: Any
) -> pd.DataFrame:
    """The whole of a file. The columns in `text`, or all, stay as typed. The rest is for `TableOptions`."""
    given = TableOptions(**options)
    with open_table(path, given) as table:
        kept = table.names if text is True else matching(text or (), table.names)
        types = dict.fromkeys(table.names, ColumnType()) | dict.fromkeys(kept, ColumnType("id"))
        return whole(table, types | given.stated(table.names))
