"""A text file or a workbook, cut into cells by DuckDB and kept column by column in a scratch file.

So a column can be gone through as often as its type needs, at a cost that does not depend on the others.
"""

import glob
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whybox.data.column_types import ColumnType
from whybox.data.scratch import scratch_folder
from whybox.data.table_options import TableOptions
from whybox.data.tables.cells import Cells, like, trimmed
from whybox.data.tables.converters import converter
from whybox.data.tables.layout import Layout, copy_as_text, find_layout
from whybox.data.tables.workbook import WORKBOOKS, letters
from whybox.errors import WhyboxError, warn

PART_ROWS = 20_480
PART_CELLS = 2**22
TOTAL = r"(?i:((grand |sub)?totals?|sum):?)"
ONE_COLUMN = pa.schema([("cells", pa.string())])


class TextTable:
    """Each column has one type, settled over the whole file."""

    def __init__(self, spool: BinaryIO, path: Path, layout: Layout, options: TableOptions) -> None:
        self._spool, self._path, self._layout, self._options = spool, path, layout, options
        self._extents: list[np.ndarray] = []  # where each column of a part starts, and last its line numbers
        self._starts = [0]  # of the parts, in rows
        self._used = np.array([bool(name) for name in layout.header])

    @property
    def names(self) -> list[str]:
        return list(self._positions())

    def __len__(self) -> int:
        return self._starts[-1]

    def chunks(self, types: Mapping[str, ColumnType], rows: int) -> Iterator[pd.DataFrame]:
        positions = self._positions()
        readers = {name: converter(self._cells(name, positions[name]), each) for name, each in types.items()}
        for start in range(0, len(self), rows):
            stop = min(start + rows, len(self))
            columns = {name: read(self._rows(positions[name], start, stop)) for name, read in readers.items()}
            yield pd.DataFrame(columns, pd.RangeIndex(stop - start)).set_axis(pd.RangeIndex(start, stop))

    def fill(self, batches: Iterator[pa.RecordBatch]) -> None:
        """Keep the rows that are not empty, but for a last one of totals."""
        header, line = self._layout.header, self._layout.skip + 1
        last = max(at for at, name in enumerate(header) if name)
        totals: list[int] = []
        ragged = None
        for batch in batches:
            *columns, beyond = batch.columns
            lines = pa.array(np.arange(line, line + len(batch))).cast(pa.string())
            line += len(batch)
            first = pa.nulls(len(batch), pa.string())
            for at, column in enumerate(columns):
                if first.null_count or not self._used[at]:
                    first = pc.coalesce(first, trimmed(column))
                    self._used[at] |= trimmed(column).null_count < len(batch)
            kept = first.is_valid()
            uneven = pc.or_(columns[last].is_null(), trimmed(beyond).is_valid()).filter(kept)
            first, lines = first.filter(kept), lines.filter(kept)
            totals += [len(self) + at for at in pc.indices_nonzero(like(TOTAL)(first))[:2].to_pylist()]
            for at in pc.indices_nonzero(uneven)[:1].to_pylist():
                ragged = ragged or (len(self) + at, lines[at].as_py(), first[at].as_py())
            self._append([*(column.filter(kept).fill_null("") for column in columns), lines])
        if totals == [len(self) - 1]:
            warn(f"The last row of {self._path} holds totals, and is left out.")
            self._starts = [min(start, totals[0]) for start in self._starts]
        if ragged and ragged[0] < len(self):
            raise WhyboxError(
                f"Row {ragged[1]} of {self._path}, which begins {ragged[2][:40]!r}, does not have the "
                f"header's {len(header)} cells. Remove notes below the table, close any open quote, and "
                "quote cells with a separator."
            )

    def _append(self, columns: list[pa.Array]) -> None:
        extent = [self._spool.tell()]
        for column in columns:
            extent.append(extent[-1] + self._spool.write(pa.record_batch([column], ONE_COLUMN).serialize()))
        self._extents.append(np.array(extent))
        self._starts.append(len(self) + len(columns[0]))

    def _positions(self) -> dict[str, int]:
        return {name or f"Unnamed: {at}": at for at, name in enumerate(self._layout.header) if self._used[at]}

    def _part(self, column: int, part: int) -> pa.Array:
        start, stop = self._extents[part][column : column + 2].tolist()
        self._spool.seek(start)
        cells = pa.ipc.read_record_batch(pa.py_buffer(self._spool.read(stop - start)), ONE_COLUMN).column(0)
        return cells[: self._starts[part + 1] - self._starts[part]]

    def _rows(self, column: int, start: int, stop: int) -> pa.Array:
        first, last = np.searchsorted(self._starts, [start, stop - 1], "right") - 1
        joined = pa.concat_arrays([self._part(column, part) for part in range(first, last + 1)])
        return joined.slice(start - self._starts[first], stop - start)

    def _cells(self, name: str, column: int) -> Cells:
        workbook = self._path.suffix.lower() in WORKBOOKS

        def place(row: int) -> str:
            line = self._rows(len(self._layout.header), row, row + 1)[0].as_py()
            return f"Cell {letters(column)}{line}" if workbook else f"Row {line}"

        parts = range(len(self._extents))
        return Cells(name, lambda: map(partial(self._part, column), parts), place, self._options, workbook)


@contextmanager
def open_text(path: Path, options: TableOptions) -> Iterator[TextTable]:
    with scratch_folder() as scratch, (scratch / "cells").open("w+b") as spool:
        copy = scratch / "table.txt"
        try:
            copy_as_text(path, copy, options)
            layout = find_layout(copy, path, options.prose)
            table = TextTable(spool, path, layout, options)
            table.fill(_batches(copy, layout))
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            cause = " ".join(str(error).split("Possible")[0].replace(str(scratch), "").split())[:400]
            raise WhyboxError(f"Cannot read {path}. {cause}") from error
        copy.unlink()
        yield table


def _batches(copy: Path, layout: Layout) -> Iterator[pa.RecordBatch]:
    """The cells under names of our own, so that none of the user's is SQL."""
    # No text is NULL, so NULL marks a row that ended early; and one column more catches a row that runs on.
    columns = {f"c{position}": "VARCHAR" for position in range(len(layout.header) + 1)}
    file = glob.escape(str(copy)).replace("'", "''")
    query = f"""FROM read_csv('{file}', auto_detect = false, header = false, skip = {layout.skip},
        columns = {columns}, delim = '{layout.separator}', quote = '"', escape = '"', nullstr = '\x01',
        null_padding = true, parallel = false, buffer_size = 4000000)"""
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    settings |= {"threads": 1, "temp_directory": str(copy.parent / "spill")}
    with duckdb.connect(config=settings) as connection:
        # Planning a scan is all that the optimiser would do, in a time that grows as the columns squared.
        connection.execute("SET enable_progress_bar = false; PRAGMA disable_optimizer")
        yield from connection.sql(query).arrow(min(PART_ROWS, PART_CELLS // len(columns)))
