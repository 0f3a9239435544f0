"""Join batches of inputs that are all of one type."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whybox.io.frames import library_of


def stacked(batches: list[Any]) -> Any:
    """The batches end to end, in their own type."""
    first, library = batches[0], library_of(batches[0])
    if len(batches) == 1:
        return first
    if isinstance(first, pd.DataFrame | pd.Series):
        return pd.concat(batches)
    if isinstance(first, Mapping):
        return {name: stacked([each[name] for each in batches]) for name in first}
    if isinstance(first, list | tuple):
        return type(first)(item for each in batches for item in each)
    if sparse.issparse(first):
        return sparse.vstack(batches, format=first.format)
    if library == "pyarrow":
        arrow = sys.modules[library]
        return (arrow.concat_tables if isinstance(first, arrow.Table) else arrow.concat_arrays)(batches)
    return sys.modules[library].concat(batches) if library in ("polars", "torch") else np.concatenate(batches)
