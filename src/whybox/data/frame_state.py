"""A pandas frame as JSON values and numeric arrays, so that a run can keep rows without pickle."""

from typing import Any

import numpy as np
import pandas as pd


def frame_to_state(frame: pd.DataFrame) -> dict[str, Any]:
    """Names, dtypes and values. The index is not kept."""
    columns = [{"name": _plain(name)} | _column_state(frame[name]) for name in frame.columns]
    return {"rows": len(frame), "columns": columns}


def frame_from_state(state: dict[str, Any]) -> pd.DataFrame:
    columns = {each["name"]: _column(each) for each in state["columns"]}
    return pd.DataFrame(columns, index=pd.RangeIndex(state["rows"]))


def _column_state(column: pd.Series) -> dict[str, Any]:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categories = _column_state(pd.Series(dtype.categories))
        codes = column.cat.codes.to_numpy()
        return {
            "dtype": "category",
            "values": codes,
            "categories": categories,
            "ordered": bool(dtype.ordered),
        }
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
    if isinstance(values, np.ndarray):
        column = pd.Series(values.astype(state["dtype"]))
        return column.dt.tz_localize("UTC").dt.tz_convert(state["zone"]) if "zone" in state else column
    return pd.Series([np.nan if cell is None else cell for cell in values], dtype=object).astype(
        state["dtype"]
    )


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else str(value)
