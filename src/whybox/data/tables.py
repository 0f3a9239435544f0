"""CSV, TSV, gzip, xlsx and Parquet files as pandas frames, whole or a chunk at a time."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pandas as pd

from whybox.data.table_layout import Layout, copy_as_text, find_layout
from whybox.data.table_options import TableOptions
from whybox.data.table_types import Column, quoted
from whybox.errors import WhyboxError, warn

PARQUET = (".parquet", ".pq")
MEMORY = "256MB"  # DuckDB spills to the scratch folder beyond this, which keeps memory flat
VECTOR = 2048  # DuckDB hands over rows in multiples of this
TOTAL = r"(?i)((grand |sub)?totals?|sum):?"


@dataclass(frozen=True)
class Table:
    """An open table. Each column has one type, settled over the whole file. The index counts rows from 0."""

    connection: duckdb.DuckDBPyConnection
    query: str
    names: list[str]

    def __len__(self) -> int:
        return int(self.connection.sql(f"SELECT count(*) FROM ({self.query})").fetchall()[0][0])

    def read(self) -> pd.DataFrame:
        return self._named(self.connection.sql(self.query).df(), 0)

    def chunks(self, rows: int) -> Iterator[pd.DataFrame]:
        result, start = self.connection.execute(self.query), 0
        while len(chunk := result.fetch_df_chunk(max(rows // VECTOR, 1))):
            yield self._named(chunk, start)
            start += len(chunk)

    def _named(self, frame: pd.DataFrame, start: int) -> pd.DataFrame:
        frame.columns, frame.index = pd.Index(self.names), pd.RangeIndex(start, start + len(frame))
        return frame


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """The whole of a file. The options are those of `TableOptions`."""
    with open_table(path, TableOptions(**options)) as table:
        return table.read()


@contextmanager
def connect() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A database in a scratch folder, which downloads nothing."""
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with (
        TemporaryDirectory(prefix="whybox-") as scratch,
        duckdb.connect(Path(scratch) / "table.db", config=settings | {"memory_limit": MEMORY}) as connection,
    ):
        connection.execute("SET threads = 1; SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        yield connection, Path(scratch)


@contextmanager
def open_table(source: str | os.PathLike[str], options: TableOptions | None = None) -> Iterator[Table]:
    """A file, or a folder of Parquet files."""
    path, options = Path(source), options or TableOptions()
    if not path.exists():
        raise WhyboxError(f"There is no file {path}. Check the path.")
    with connect() as (connection, scratch):
        try:
            if path.is_dir() or path.suffix.lower() in PARQUET:
                yield _parquet(connection, path, options)
            else:
                yield _text(connection, path, scratch / "table.txt", options)
        except duckdb.Error as error:
            cause = " ".join(str(error).split("Possible")[0].replace(str(scratch), "").split())[:400]
            raise WhyboxError(f"Cannot read {path}. {cause}") from error


def partitions(path: Path) -> list[Path]:
    """The Parquet files of a folder, in order; or the one file."""
    if not path.is_dir():
        return [path]
    files = [each for each in path.rglob("*") if each.suffix.lower() in PARQUET and each.is_file()]
    files = sorted(each for each in files if not each.name.startswith((".", "_")))
    if not files:
        raise WhyboxError(f"Expected a table, or a folder of Parquet files; {path} holds none.")
    return files


def _parquet(connection: duckdb.DuckDBPyConnection, path: Path, options: TableOptions) -> Table:
    files = ", ".join(quoted(glob.escape(str(each.resolve()))) for each in partitions(path))
    source = f"read_parquet([{files}], union_by_name = true)"
    stored = [
        name for name in connection.sql(f"FROM {source}").columns if not name.startswith("__index_level")
    ]
    keys = ['"' + name.replace('"', '""') + '"' for name in stored]
    columns = ", ".join(f"CAST({key} AS VARCHAR)" if options.text is True else key for key in keys)
    return Table(connection, f"SELECT {columns} FROM {source}", [name.strip() for name in stored])


def _text(connection: duckdb.DuckDBPyConnection, path: Path, copy: Path, options: TableOptions) -> Table:
    try:
        copy_as_text(path, copy, options)
    except OSError as error:
        raise WhyboxError(f"Cannot read {path} into a scratch file: {error.strerror}.") from error
    layout = find_layout(copy, path)
    keys = _load(connection, copy, layout, path)
    copy.unlink()
    columns = []
    for position, (key, name) in enumerate(zip(keys, layout.header, strict=True)):
        column = Column(connection, key, name or f"Unnamed: {position}", options)
        if name or column.ask(f"count({key})")[0]:
            columns.append(column)
    query = f"SELECT {', '.join(column.typed() for column in columns)} FROM cells"
    return Table(connection, query, [column.name for column in columns])


def _load(connection: duckdb.DuckDBPyConnection, copy: Path, layout: Layout, path: Path) -> list[str]:
    """Fill the table `cells` with trimmed text, under names of our own, so that none of the user's is SQL."""
    keys = [f"c{position}" for position in range(len(layout.header))]
    last = [key for key, name in zip(keys, layout.header, strict=True) if name][-1]
    # No text is NULL, so NULL marks a row that ended early; and one column more catches a row that runs on.
    source = f"""read_csv({quoted(str(copy))}, auto_detect = false, header = false, skip = {layout.skip},
        columns = {dict.fromkeys([*keys, "beyond"], "VARCHAR")}, delim = {quoted(layout.separator)},
        quote = '"', escape = '"', nullstr = '\x01', null_padding = true, parallel = false)"""
    trimmed = (
        f"nullif(trim(nfc_normalize(replace({key}, '\xa0', ' ')), ' \t'), '') AS {key}" for key in keys
    )
    connection.execute(f"""CREATE TABLE cells AS SELECT * FROM (
        SELECT row_number() OVER () + {layout.skip} AS line, {", ".join(trimmed)},
            raw.{last} IS NULL OR trim(beyond) <> '' AS ragged
        FROM {source} AS raw) WHERE coalesce({", ".join(keys)}) NOTNULL""")
    first = f"coalesce({', '.join(keys)})"
    worded = f"regexp_full_match({first}, '{TOTAL}')"
    totals = connection.sql(f"SELECT line FROM cells WHERE {worded} LIMIT 2").fetchall()
    if totals and totals == connection.sql("SELECT max(line) FROM cells").fetchall():
        warn(f"The last row of {path} holds totals, and is left out.")
        connection.execute(f"DELETE FROM cells WHERE line = {totals[0][0]}")
    for line, start in connection.sql(f"SELECT line, {first} FROM cells WHERE ragged LIMIT 1").fetchall():
        raise WhyboxError(
            f"Row {line} of {path}, which begins {start[:40]!r}, does not have the header's {len(keys)} "
            "cells. Remove notes below the table, close any open quote, and quote cells with a separator."
        )
    return keys
