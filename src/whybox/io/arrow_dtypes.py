"""pandas columns that Arrow backs. Its times and dictionaries lack much of what pandas' own can do."""

import sys

import pandas as pd


def without_arrow(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame`, with such columns as NumPy's times and as categories."""
    awkward = _awkward(frame)
    frame = frame.copy(deep=False) if awkward else frame
    for name in awkward:
        frame[name] = sys.modules["pyarrow"].array(frame[name]).to_pandas(date_as_object=False).array
    return frame


def with_arrow(frame: pd.DataFrame, original: pd.DataFrame) -> pd.DataFrame:
    """`frame`, with such columns of `original` in their dtypes again."""
    awkward = {name: dtype for name, dtype in _awkward(original).items() if name in frame.columns}
    frame = frame.copy(deep=False) if awkward else frame
    for name, dtype in awkward.items():
        cells = sys.modules["pyarrow"].array(frame[name]).cast(dtype.pyarrow_dtype)
        frame[name] = pd.arrays.ArrowExtensionArray(cells)
    return frame


def _awkward(frame: pd.DataFrame) -> dict[object, pd.ArrowDtype]:
    return {
        name: dtype
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.ArrowDtype)
        and (dtype.kind in "Mm" or sys.modules["pyarrow"].types.is_dictionary(dtype.pyarrow_dtype))
    }
