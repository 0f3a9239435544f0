"""CSV, TSV, gzip, xlsx and Parquet files as pandas frames, whole or a chunk at a time."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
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
# DuckDB spills to the scratch folder beyond these, which keeps memory flat. Text fills all that it is given.
MEGABYTES = 256  # and four for each column of a Parquet file
TEXT_MEGABYTES = 64  # and one for each column
VECTOR = 2048  # DuckDB hands over rows in multiples of this
TRIMMED = (  # numbers skip the slow part
    "CASE WHEN try_cast({0} AS DOUBLE) NOTNULL AND NOT contains({0}, ' ') THEN {0} "
    "ELSE nullif(trim(nfc_normalize(replace({0}, '\xa0', ' ')), ' \t'), '') END"
)
MASKED = (pd.Int64Dtype, pd.Int32Dtype, pd.Int16Dtype, pd.Int8Dtype, pd.BooleanDtype)
TOTAL = r"(?i)((grand |sub)?totals?|sum):?"


@dataclass(frozen=True)
class Table:
    """An open table. Each column has one type, settled over the whole file. The index counts rows from 0."""

    connection: duckdb.DuckDBPyConnection
    query: str
    names: list[str]
    start: int = 0

    def __len__(self) -> int:
        return int(self.connection.sql(f"SELECT count(*) FROM ({self.query})").fetchall()[0][0])

    def read(self) -> pd.DataFrame:
        return self._named(self.connection.sql(self.query).df(), self.start)

    def chunks(self, rows: int) -> Iterator[pd.DataFrame]:
        result, start = self.connection.execute(self.query), self.start
        while len(chunk := result.fetch_df_chunk(max(rows // VECTOR, 1))):
            yield self._named(chunk, start)
            start += len(chunk)

    def _named(self, frame: pd.DataFrame, start: int) -> pd.DataFrame:
        frame.columns, frame.index = pd.Index(self.names), pd.RangeIndex(start, start + len(frame))
        # As pandas reads them: models that were trained on its frames do not know pd.NA.
        masked = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, MASKED)]
        return frame.astype(dict.fromkeys(masked, float)) if masked else frame


@dataclass(frozen=True)
class Partition:
    """Rows `start` to `stop` of a Parquet file, which are rows from `offset` on of the whole table."""

    file: str
    stamp: tuple[int, int]  # size and time of change, by which a resumed job knows its input
    start: int
    stop: int
    offset: int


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
        duckdb.connect(Path(scratch) / "table.db", config=settings) as connection,
    ):
        connection.execute("SET threads = 1; SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        # Prefetching loads a whole row group, and pandas writes a million rows in one.
        connection.execute(f"SET memory_limit = '{MEGABYTES}MB'; SET disable_parquet_prefetching = true")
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


def split_parquet(source: Path, rows: int) -> list[Partition]:
    """A partition for each file, or for each `rows` rows of a long one."""
    parts, offset = [], 0
    for file in _files(source):
        with open_table(file) as table:
            count, stamp = len(table), (file.stat().st_size, file.stat().st_mtime_ns)
        for start in range(0, count, rows):
            parts.append(
                Partition(str(file.resolve()), stamp, start, min(start + rows, count), offset + start)
            )
        offset += count
    if not parts:
        raise WhyboxError(f"Expected rows in {source}, got none.")
    return parts


@contextmanager
def open_partition(part: Partition) -> Iterator[Table]:
    with open_table(part.file) as table:
        rows = f"WHERE file_row_number >= {part.start} AND file_row_number < {part.stop}"
        yield replace(table, query=f"{table.query} {rows}", start=part.offset)


def _files(path: Path) -> list[Path]:
    """The Parquet files of a folder, in order; or the one file."""
    if not path.is_dir():
        return [path]
    files = [each for each in path.rglob("*") if each.suffix.lower() in PARQUET and each.is_file()]
    files = sorted(each for each in files if not each.name.startswith((".", "_")))
    if not files:
        raise WhyboxError(f"Expected a table, or a folder of Parquet files; {path} holds none.")
    return files


def _parquet(connection: duckdb.DuckDBPyConnection, path: Path, options: TableOptions) -> Table:
    files = ", ".join(quoted(glob.escape(str(each.resolve()))) for each in _files(path))
    source = f"read_parquet([{files}], union_by_name = true)"
    stored = [
        name for name in connection.sql(f"FROM {source}").columns if not name.startswith("__index_level")
    ]
    connection.execute(f"SET memory_limit = '{MEGABYTES + 4 * len(stored)}MB'")
    keys = ['"' + name.replace('"', '""') + '"' for name in stored]
    columns = ", ".join(f"CAST({key} AS VARCHAR)" if options.text is True else key for key in keys)
    return Table(connection, f"SELECT {columns} FROM {source}", [name.strip() for name in stored])


def _text(connection: duckdb.DuckDBPyConnection, path: Path, copy: Path, options: TableOptions) -> Table:
    try:
        copy_as_text(path, copy, options)
    except OSError as error:
        raise WhyboxError(f"Cannot read {path} into a scratch file: {error.strerror}.") from error
    layout = find_layout(copy, path)
    connection.execute(f"SET memory_limit = '{TEXT_MEGABYTES + len(layout.header)}MB'")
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
        quote = '"', escape = '"', nullstr = '\x01', null_padding = true, parallel = false,
        buffer_size = 4000000)"""
    trimmed = (f"{TRIMMED.format(key)} AS {key}" for key in keys)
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
