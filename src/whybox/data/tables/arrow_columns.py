"""A column of a Parquet file as a pandas column, of its own type or of the one that is known for it."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_object_dtype
from pyarrow import types

from whybox.data.column_types import KINDS, ColumnType
from whybox.data.table_options import TableOptions
from whybox.data.tables.cells import Cells, without
from whybox.data.tables.converters import converter
from whybox.data.tables.numbers import EXACT, NUMBER
from whybox.errors import WhyboxError

NULLABLE = r"U?Int(8|16|32|64)|Float(32|64)|boolean"


def from_arrow(
    name: str,
    column: pa.ChunkedArray,
    noted: str | None,
    wanted: ColumnType,
    start: int,
    options: TableOptions,
) -> pd.Series:
    """`noted` is the dtype that pandas wrote it from, and `start` the number of its first row."""
    held = _kind(column.type)
    if wanted.kind == "id":
        return _plain(column, None, exact=True)
    if wanted.kind == "prose":
        if held == "other" and not types.is_null(column.type):
            raise WhyboxError(f"Expected texts in the column {name!r}, got {column.type}.")
        return without(column.cast(pa.string()), options.na or ()).fill_null("").to_pandas()
    objects = is_object_dtype(wanted.dtype) and not wanted.values and not _is_digits(column.type)
    if (objects and held != "text") or (held == "other" and not types.is_null(column.type)):
        return column.to_pandas()  # lists or periods; or dates or decimals, which the fit held as objects too
    column = _without(column, options.na or ())
    if held == {"integer": "number"}.get(wanted.kind, wanted.kind) or wanted.kind not in KINDS[:-1]:
        values = _plain(column, noted if wanted.kind not in KINDS else None, exact=False).rename(name)
        if held == "text" and not all(isinstance(each, str) for each in wanted.values):
            spelled = {str(each): each for each in wanted.values}
            values = values.astype(object).map(lambda cell: spelled.get(cell, cell))
        return wanted.restored(values)
    try:
        text = column.cast(pa.string()).combine_chunks()
    except pa.ArrowException as error:
        raise WhyboxError(f"Expected {wanted.kind} in the column {name!r}, got {column.type}.") from error
    written = options if held == "text" else TableOptions(na=options.na)
    return converter(Cells(name, lambda: [text], lambda at: f"Row {start + at + 1}", written), wanted)(text)


def _kind(kind: pa.DataType) -> str:
    if types.is_dictionary(kind):
        return _kind(kind.value_type)
    tests = {
        "text": (types.is_string, types.is_large_string, types.is_string_view),
        "number": (types.is_integer, types.is_floating, types.is_decimal),
        "boolean": (types.is_boolean,),
        "date": (types.is_timestamp, types.is_date),
        "duration": (types.is_duration,),
    }
    return next((name for name, each in tests.items() if any(test(kind) for test in each)), "other")


def _is_digits(kind: pa.DataType) -> bool:
    return types.is_integer(kind) or types.is_floating(kind)


def _without(column: pa.ChunkedArray, markers: tuple[str, ...]) -> pa.ChunkedArray:
    if markers and _kind(column.type) == "text":
        return without(column.cast(pa.string()), markers)
    codes = [float(each) for each in markers if re.fullmatch(NUMBER, each)]
    if codes and _is_digits(column.type):
        return pc.if_else(pc.is_in(column.cast(pa.float64(), safe=False), pa.array(codes)), None, column)
    return column


def _plain(column: pa.ChunkedArray, noted: str | None, exact: bool) -> pd.Series:
    """As pandas reads it, except that no integer is rounded, and that decimals and dates are not objects."""
    kind = column.type
    if types.is_decimal(kind):
        # By way of text, since Arrow's own cast is off in the last digit.
        return (
            column.cast(pa.string()) if exact else column.cast(pa.string()).cast(pa.float64())
        ).to_pandas()
    if types.is_date(kind):
        return column.cast(pa.timestamp("us")).to_pandas()
    if types.is_integer(kind) and column.null_count:
        extremes = [abs(each or 0) for each in pc.min_max(column).as_py().values()]
        if exact or max(extremes) >= EXACT:
            noted = str(kind).title().replace("Ui", "UI")
    if noted and re.fullmatch(NULLABLE, noted) and (_is_digits(kind) or types.is_boolean(kind)):
        dtype = pd.api.types.pandas_dtype(noted)
        if pa.from_numpy_dtype(dtype.numpy_dtype) == kind:
            return column.to_pandas(types_mapper={kind: dtype}.get)
    if types.is_boolean(kind) and column.null_count:
        return column.cast(pa.float64()).to_pandas()
    return column.to_pandas()
