"""An open table: a Parquet file, a folder of them, or the scratch copy of a text file."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType, TableOptions
from whybox.io.folders import walk
from whybox.io.tables.cells import Cells
from whybox.io.tables.converters import from_arrow, from_text

SUFFIXES = (".parquet", ".pq", ".parq")
CHUNK_ROWS = 20_480  # that are read, answered and written at once
BY_CELL = ("number", "integer", "boolean", "duration", "id", "prose")  # no other cell bears on these
ARROW: dict[str, Any] = {"decimal": ".", "thousands": None}
NO_KEY = "__HIVE_DEFAULT_PARTITION__"


# Periods read as numbers until pandas has taught pyarrow their type, which it does when it converts one.
pa.array(pd.array([], "period[D]"))


def is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in SUFFIXES


@dataclass(frozen=True)
class Piece:
    """Rows `start` to `stop` of a file."""

    file: str
    start: int
    stop: int
    keys: dict[str, str]  # from folders such as year=2024, below the one that was named


@dataclass(frozen=True)
class Table:
    """It holds no open file, so it can be sent to a worker. Its first row has the number `offset`."""

    pieces: list[Piece]
    schema: pa.Schema
    keys: dict[str, list[str]]  # every value of each
    options: TableOptions
    offset: int = 0
    skipped: list[int] | None = None  # of a text file: how many rows come before each line that holds none

    @classmethod
    def open(cls, path: Path, options: TableOptions) -> Self:
        pieces, schemas = [], list[pa.Schema]()
        for file in _files(path):
            with _opened(file) as parquet:
                count, schema = parquet.metadata.num_rows, parquet.schema_arrow
            for name, _ in filter(lambda each: each[1] > 1, Counter(schema.names).items()):
                raise WhyboxError(f"Two columns are named {name!r}. Give each a name of its own.")
            schemas += [] if schemas and schemas[-1].equals(schema) else [schema]
            folders = (each.partition("=") for each in file.relative_to(path).parts[:-1] if "=" in each)
            keys = {unquote(key): "" if value == NO_KEY else unquote(value) for key, _, value in folders}
            pieces.append(Piece(str(file.resolve()), 0, count, keys))
        schema = _common(schemas)
        names = dict.fromkeys(key for piece in pieces for key in piece.keys if key not in schema.names)
        values = {name: sorted({piece.keys.get(name, "") for piece in pieces}) for name in names}
        return cls(pieces, schema, values, options)

    @property
    def names(self) -> list[str]:
        return [name for name in (*self.schema.names, *self.keys) if not name.startswith("__index_level")]

    def __len__(self) -> int:
        return sum(piece.stop - piece.start for piece in self.pieces)

    def split(self, rows: int) -> list[Self]:
        """A table for each file, or for each `rows` rows of a long one."""
        parts, offset = [], self.offset
        for piece in self.pieces:
            for start in range(piece.start, piece.stop, rows):
                part = replace(piece, start=start, stop=min(start + rows, piece.stop))
                parts.append(replace(self, pieces=[part], offset=offset))
                offset += part.stop - part.start
        return parts

    def chunks(self, types: Mapping[str, ColumnType], rows: int) -> Iterator[pd.DataFrame]:
        """Read the columns that `types` names. The index counts rows from 0."""
        start, loose = self.offset, [n for n, e in types.items() if e.kind not in BY_CELL and not e.complete]
        samples = self._samples(loose) if len(self) > rows and self.skipped else {}
        samples |= {name: pd.Series(each, [start] * len(each)) for name, each in self.keys.items()}
        for table in _rebatched(self.batches(list(types)), rows):
            index = pd.RangeIndex(start, start := start + len(table))
            columns = {n: self._read(n, table[n], each, index, samples.get(n)) for n, each in types.items()}
            yield pd.DataFrame({name: each.set_axis(index) for name, each in columns.items()}, index)

    @cached_property
    def _noted(self) -> dict[str, str]:
        """The dtypes from which pandas wrote the file."""
        columns = (self.schema.pandas_metadata or {}).get("columns", [])
        return {each.get("field_name"): str(each.get("numpy_type")) for each in columns}

    def _read(self, name: str, column: Any, wanted: ColumnType, rows: pd.Index, sample: Any) -> pd.Series:
        """Text is read after a `sample` of the whole column, so that each chunk gets the same type."""
        options, noted = self.options, self._noted.get(name, "")
        if self.skipped is None:
            if sample is None and (own := from_arrow(column, noted, wanted, options.na or ())) is not None:
                return own
            # Arrow's numbers are spelled in one way, and a folder's NA is a value.
            na = options.na if sample is None else options.na or ()
            options = replace(options, sheet=None, na=na, **({} if "string" in str(column.type) else ARROW))
        try:
            parts = column.cast(pa.string()).chunks
        except pa.ArrowException as error:
            raise WhyboxError(f"Expected {wanted.kind} in the column {name!r}, got {column.type}.") from error
        if sample is not None:
            parts, rows = [pa.array(sample.tolist(), pa.string()), *parts], sample.index.append(rows)
        gaps = self.skipped or []
        cells = Cells(
            name, pa.chunked_array(parts), lambda at: rows[at] + 1 + bisect(gaps, rows[at]), options
        )
        if sample is not None:
            cells.counts = np.bincount(cells.codes[: len(sample)], minlength=len(cells.counts))
        return from_text(cells, wanted).take(cells.codes[-len(column) :])

    def _samples(self, names: list[str]) -> dict[str, pd.Series]:
        """Each column's first cells and every later value, by row; or of too many, an even share."""
        samples, start = dict[str, pd.Series](), 0
        for table in self.batches(names) if names else ():
            index = pd.RangeIndex(start, start := start + len(table))
            for name, cells in table.to_pandas().set_axis(index).items():
                joined = pd.concat([samples.get(name), cells])
                kept = joined[(joined.index < CHUNK_ROWS) | ~joined.duplicated()]
                samples[name] = kept.iloc[:: len(kept) // (2 * CHUNK_ROWS) + 1]
        return samples

    def batches(self, names: list[str]) -> Iterator[pa.Table]:
        """These columns, in the types that the files have in common."""
        schema = pa.schema([(n, pa.string() if n in self.keys else self.schema.field(n).type) for n in names])
        for piece in self.pieces:
            with _opened(Path(piece.file)) as parquet:
                held = set(parquet.schema_arrow.names)
                for batch in _between(parquet, [name for name in names if name in held], piece):
                    absent = {name: pa.repeat(piece.keys.get(name), len(batch)) for name in {*names} - held}
                    yield pa.table({n: absent[n] if n in absent else batch[n] for n in names}).cast(schema)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / "_delta_log").is_dir():
        raise WhyboxError(f"{path} is a Delta table, whose files hold deleted rows. Export it as Parquet.")
    found = walk(path, lambda name: name.startswith(".") or (name.startswith("_") and "=" not in name))
    files = [each for each in found if each.suffix.lower() in SUFFIXES and not each.is_dir()]
    if not files:
        raise WhyboxError(f"Expected a table, or a folder of Parquet files; {path} holds none.")
    return files


@contextmanager
def _opened(file: Path) -> Iterator[pq.ParquetFile]:
    try:
        # Through a buffer, or a whole row group is loaded, and pandas writes a million rows in one.
        with pa.OSFile(str(file)) as source:
            yield pq.ParquetFile(source, buffer_size=2**16, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise WhyboxError(f"Cannot read {file}. {str(error)[:400]}") from error


def _between(parquet: pq.ParquetFile, names: list[str], piece: Piece) -> Iterator[pa.RecordBatch]:
    end = 0
    for group in range(parquet.num_row_groups):
        at, end = end, end + parquet.metadata.row_group(group).num_rows
        if end <= piece.start:
            continue
        for batch in parquet.iter_batches(CHUNK_ROWS, [group], names, use_threads=False):
            if at >= piece.stop:
                return
            if at + len(batch) > piece.start:
                yield batch[max(piece.start - at, 0) : piece.stop - at]
            at += len(batch)


def _rebatched(tables: Iterator[pa.Table], rows: int) -> Iterator[pa.Table]:
    held = list[pa.Table]()
    for table in tables:
        held.append(table)
        while sum(map(len, held)) >= rows:
            yield (joined := pa.concat_tables(held))[:rows]
            held = [joined[rows:]]
    if any(map(len, held)):
        yield pa.concat_tables(held)


def _common(schemas: list[pa.Schema]) -> pa.Schema:
    """Return every column of any file, in a type that holds all its values: text, if no other does."""
    held, common = defaultdict(list), {}
    for field in chain(*schemas):
        held[field.name].append(pa.schema([field.with_nullable(True)]))
    for name, each in held.items():
        with suppress(pa.ArrowException):
            common[name] = pa.unify_schemas(each, promote_options="permissive").types[0]
    return pa.schema({name: common.get(name, pa.string()) for name in held}, schemas[0].metadata)
