"""A pandas frame as JSON values and numeric arrays, so that a run can keep rows without pickle."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

TAGGED: dict[str, Any] = {"time": pd.Timestamp, "date": date.fromisoformat, "decimal": Decimal}


def frame_to_state(frame: pd.DataFrame) -> dict[str, Any]:
    """Names, dtypes and values. The index is not kept."""
    columns = [{"name": _plain(name)} | _column_state(frame[name]) for name in frame.columns]
    return {"rows": len(frame), "columns": columns}


def frame_from_state(state: dict[str, Any]) -> pd.DataFrame:
    columns = {_value(each["name"]): _column(each) for each in state["columns"]}
    return pd.DataFrame(columns, index=pd.RangeIndex(state["rows"]))


def _column_state(column: pd.Series) -> dict[str, Any]:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categories = _column_state(pd.Series(dtype.categories))
        codes, ordered = column.cat.codes.to_numpy(), bool(dtype.ordered)
        return {"dtype": "category", "values": codes, "categories": categories, "ordered": ordered}
    if isinstance(dtype, pd.ArrowDtype):  # Arrow's own format, since most of its types have no spelling
        table, stream = pa.table({"values": pa.array(column)}), pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, table.schema) as writer:
            writer.write_table(table)
        return {"dtype": "arrow", "values": np.frombuffer(stream.getvalue(), np.uint8)}
    if isinstance(dtype, pd.IntervalDtype):
        ends = [_column_state(pd.Series(getattr(column.array, end))) for end in ("left", "right")]
        return {"dtype": "interval", "values": ends, "closed": dtype.closed}
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _column_state(column.dt.tz_convert(None)) | {"zone": str(dtype.tz)}
    if isinstance(dtype, np.dtype) and dtype.kind in "biufMm":
        values = column.to_numpy()
        return {"dtype": str(dtype), "values": values.view(np.int64) if dtype.kind in "Mm" else values}
    cells = [None if missing else _plain(cell) for cell, missing in zip(column, column.isna(), strict=True)]
    return {"dtype": str(dtype), "values": cells}


def _column(state: dict[str, Any]) -> pd.Series:
    values = state["values"]
    if state["dtype"] == "category":
        dtype = pd.CategoricalDtype(pd.Index(_column(state["categories"])), state["ordered"])
        return pd.Series(pd.Categorical.from_codes(values, dtype=dtype))
    if state["dtype"] == "arrow":
        table = pa.ipc.open_stream(values.tobytes()).read_all()
        table.validate(full=True)
        return pd.Series(pd.arrays.ArrowExtensionArray(table["values"]))
    if state["dtype"] == "interval":
        return pd.Series(pd.arrays.IntervalArray.from_arrays(*map(_column, values), state["closed"]))
    if isinstance(values, np.ndarray):
        column = pd.Series(values.astype(state["dtype"]))
        return column.dt.tz_localize("UTC").dt.tz_convert(state["zone"]) if "zone" in state else column
    cells = pd.Series([np.nan if cell is None else _value(cell) for cell in values], dtype=object)
    return cells.astype(state["dtype"]).mask(cells.isna())  # pandas 2 makes text of a gap in "str"


def _plain(value: Any) -> Any:
    """A name or a cell as JSON."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    if isinstance(value, date):
        return {"time" if isinstance(value, datetime) else "date": value.isoformat()}
    if isinstance(value, Decimal):
        return {"decimal": str(value)}
    return value if isinstance(value, str | int | float) else str(value)


def _value(plain: Any) -> Any:
    if isinstance(plain, dict):
        [(tag, text)] = plain.items()
        return TAGGED[tag](text)
    return tuple(map(_value, plain)) if isinstance(plain, list) else plain
