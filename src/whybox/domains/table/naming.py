"""Later rows whose names are not the fit's: a frame after a fit on an array, or one row as a Series."""

from contextlib import suppress

import pandas as pd

from whybox.core.conforming import matched
from whybox.errors import WhyboxError
from whybox.io.columns import find, matching


def aliases(frame: pd.DataFrame, columns: pd.Index, model_names: list[str] | None) -> pd.Index:
    """Which of an array's `columns` each column of `frame` is: by the model's names, or else by position."""
    if model_names is None or all(find(name, frame.columns) is None for name in model_names):
        return matched(frame, columns, by_name=False).columns
    places = dict(zip(matching(model_names, frame.columns), columns, strict=True))
    return pd.Index([places.get(name, len(columns) + at) for at, name in enumerate(frame.columns)])


def as_row(row: pd.Series, template: pd.DataFrame, by_name: bool) -> pd.DataFrame:
    """A frame of one row, in the fit's dtypes, which a Series has merged into one."""
    if by_name and not template.columns.isin(row.index).any():
        raise WhyboxError(
            "Expected a frame, or one row as a Series with the fit's columns. Pass a column as X[[name]]."
        )
    frame = row.to_frame().T.infer_objects()
    for name, dtype in template.dtypes.items() if by_name else ():
        if name not in frame.columns or isinstance(dtype, pd.CategoricalDtype):
            continue
        with suppress(TypeError, ValueError):
            cast = frame[name].astype(dtype)
            if cast.dropna().tolist() == frame[name].dropna().tolist():
                frame[name] = cast
    return frame
