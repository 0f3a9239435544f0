"""Give a later table the columns and dtypes of the fit's."""

from typing import Any

import pandas as pd

from whybox.errors import WhyboxError
from whybox.io.column_types import with_categories


def matched(frame: pd.DataFrame, columns: pd.Index, by_name: bool) -> pd.DataFrame:
    if not by_name:
        if frame.shape[1] != len(columns):
            raise WhyboxError(f"Expected {len(columns)} columns, as in the fit, got {frame.shape[1]}.")
        return frame.set_axis(columns, axis=1)
    missing = [name for name in columns if name not in frame.columns]
    if missing:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        raise WhyboxError(
            f"The table lacks the fit's column{'s' * (len(missing) > 1)} "
            f"{', '.join(map(repr, missing[:5]))}"
            f"{more}. Columns are matched by name: add or rename them."
        )
    return frame[columns]


def is_typed(cells: Any, dtype: Any) -> bool:
    """Whether an array has this dtype, with its categories in the same order."""
    if not isinstance(dtype, pd.CategoricalDtype) or not isinstance(cells, pd.Categorical):
        return bool(cells.dtype == dtype)
    own, wanted = cells.categories, dtype.categories
    return cells.ordered == dtype.ordered and own.dtype == wanted.dtype and own.tolist() == wanted.tolist()


def converted(column: pd.Series, dtype: Any) -> pd.Series:
    if isinstance(dtype, pd.CategoricalDtype):
        return with_categories(column, dtype)
    try:
        return pd.to_datetime(column, format="ISO8601")
    except (TypeError, ValueError) as error:
        raise WhyboxError(f"Expected dates such as 2024-01-31 in the column {column.name!r}.") from error
