"""A dict of arrays, as models with several named inputs take it, as one frame and back again."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from whybox.io.arrays import as_array


def spread(arrays: Mapping[Any, Any]) -> pd.DataFrame:
    """An array of one value a row is the column of its name; a wider one gives "name[0]", "name[1]", …"""
    parts = []
    for name, array in arrays.items():
        if isinstance(array, pd.Series):
            parts.append(array.reset_index(drop=True).rename(name))
        else:
            values, columns = as_array(array), _columns(name, array)
            parts.append(pd.DataFrame(values.reshape(len(values), len(columns)), columns=columns))
    return pd.concat(parts, axis=1).infer_objects()


def gathered(frame: pd.DataFrame, arrays: Mapping[Any, Any]) -> dict[Any, Any]:
    """Those of the `arrays` that `frame` holds, each in its own type, dtype and shape."""
    held = {name: each for name, each in arrays.items() if _columns(name, each)[0] in frame.columns}
    return {name: _like(frame[_columns(name, each)], each) for name, each in held.items()}


def _like(block: pd.DataFrame, array: Any) -> Any:
    if isinstance(array, pd.Series):
        return block.iloc[:, 0].rename(array.name)
    if isinstance(array, pd.DataFrame):
        return block.set_axis(array.columns, axis=1)
    values = block.to_numpy().reshape(len(block), *np.shape(array)[1:])
    if hasattr(array, "new_tensor"):
        return array.new_tensor(np.ascontiguousarray(values))
    if not isinstance(array, np.ndarray):
        return values.tolist()
    return values.astype(str if array.dtype.kind == "U" else array.dtype)  # a longer word must not be cut


def _columns(name: Hashable, array: Any) -> list[Hashable]:
    width = int(np.prod(np.shape(array)[1:]))
    return [name] if width == 1 else [f"{name}[{at}]" for at in range(width)]
