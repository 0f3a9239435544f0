"""Writing results a chunk at a time, to standard output or to a file that is whole or untouched."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from whybox.errors import WhyboxError, encodable, unknown
from whybox.io.atomic import replacing, scratch_folder
from whybox.io.column_types import TableOptions
from whybox.io.frames import with_columns
from whybox.io.tables.parquet import Table

FORMULA = ("=", "+", "-", "@", "\t", "\r")
AS_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}


def chosen_format(output: Path | None, given: str | None, formats: tuple[str, ...]) -> str:
    """Return the format given, or the one that the output's name ends in, or else the first."""
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    chosen = (given or {"txt": "text", "htm": "html"}.get(suffix, suffix) or formats[0]).lower()
    if chosen not in formats:
        raise WhyboxError(f"{unknown('format', chosen, formats)} End the output's name so, or give --format.")
    if chosen == "parquet" and output is None:
        raise WhyboxError("Parquet cannot go to the terminal. Name a file with -o.")
    return chosen


def printable(line: str) -> str:
    """Escape a user's text, so that it can neither steer the terminal nor start a line of its own."""
    return line if line.isprintable() else repr(line)[1:-1]


@contextmanager
def text_output(path: Path | None) -> Iterator[TextIO]:
    """Open a file or standard output for results. Meanwhile, what a model prints goes to standard error."""
    out = sys.stdout
    with redirect_stdout(sys.stderr):
        if path is None:
            yield out
        else:
            with replacing(path) as draft, draft.open("w", **AS_TEXT) as file:
                yield file


def write_csv(frames: Iterable[pd.DataFrame], out: TextIO) -> None:
    for count, frame in enumerate(frames):
        texts = frame.select_dtypes(exclude=["number", "bool", "datetime"])
        safe = with_columns(frame, {name: _each_distinct(each, inert) for name, each in texts.items()})
        header = [inert(name) for name in frame.columns] if count == 0 else False
        safe.to_csv(out, index=False, header=header, lineterminator="\n")


def json_text(value: Any) -> str:
    """Strict JSON: what is not a finite number becomes null."""
    return encodable(json.dumps(plain(value), ensure_ascii=False, indent=1, allow_nan=False))


def plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" * cell.startswith(FORMULA) + encodable(cell) if isinstance(cell, str) else cell


def write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """Write the frames to one file. Each is kept apart first, since a later one may need a wider type."""
    with replacing(path) as draft, scratch_folder() as scratch:
        for count, frame in enumerate(frames):
            pq.write_table(_arrow(frame), scratch / f"{count}.parquet", use_dictionary=False)
        parts = Table.open(scratch, TableOptions())
        with pa.OSFile(str(draft), "wb") as file, pq.ParquetWriter(file, parts.schema) as writer:
            for table in parts.batches(parts.schema.names):
                writer.write_table(table)


def _arrow(frame: pd.DataFrame) -> pa.Table:
    columns = {}
    for name, column in frame.items():
        array = pa.array(_each_distinct(column, encodable) if column.dtype == object else column)
        plain = array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array
        columns[encodable(name)] = plain.cast(pa.string()) if column.dtype == object else plain
    return pa.table(columns)


def _each_distinct(column: pd.Series, change: Any) -> pd.Categorical:
    codes, distinct = pd.factorize(column.array)
    merged, changed = pd.factorize(np.array([change(each) for each in distinct], dtype=object))
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], changed)
