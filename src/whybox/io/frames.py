"""Tables of any library as pandas frames, and back again."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_list_like
from scipy import sparse

from whybox.errors import WhyboxError
from whybox.io.arrays import as_array

MOST_SPARSE_CELLS = 2**27  # 1 GB once dense


def library_of(X: Any) -> str:
    return "pandas" if isinstance(X, pd.DataFrame) else type(X).__module__.partition(".")[0]


def is_frame(X: Any) -> bool:
    polars = (library_of(X), type(X).__name__) == ("polars", "DataFrame")
    return polars or isinstance(X, pd.DataFrame | pa.Table)


def has_names(X: Any) -> bool:
    """Whether its columns have names: it is a frame, or a dict of arrays."""
    return is_frame(X) or isinstance(X, Mapping)


def row_count(X: Any) -> int:
    """The number of inputs of any kind. That is not the `len` of a dict of arrays or a sparse matrix."""
    if not isinstance(X, Mapping):
        return X.shape[0] if getattr(X, "shape", None) else len(X)
    arrays = [name for name, each in X.items() if getattr(each, "shape", is_list_like(each))]
    counts = dict.fromkeys(X) | {name: row_count(X[name]) for name in arrays}
    if len(found := set(counts.values())) != 1 or (count := found.pop()) is None:
        raise WhyboxError(
            f"Expected a dict of arrays with a row for each input, got the lengths {counts}. "
            "Pass a single record as pd.DataFrame([record])."
        )
    return count


def to_pandas(X: Any) -> pd.DataFrame:
    """A frame of any library, a dict of arrays, or a matrix (dense, sparse, a tensor, lists) as a frame."""
    if isinstance(X, pd.DataFrame):
        frame = X
    elif is_frame(X) and library_of(X) == "polars":
        frame = pd.DataFrame({column.name: _from_polars(column) for column in X.get_columns()})
    elif is_frame(X):
        frame = X.to_pandas()
    elif isinstance(X, Mapping):
        row_count(X)  # checks that the arrays are of one length
        frame = _spread(X)
    else:
        X = _dense(X) if sparse.issparse(X) else X
        values = as_array(X)
        if values.ndim != 2:
            got = f"{type(X).__name__} of shape {values.shape}"
            raise WhyboxError(f"Expected a table of rows and columns, got a {got}. Keep one row as X[:1].")
        frame = pd.DataFrame(values).infer_objects()
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise WhyboxError(f"Two columns are named {twice!r}. Rename or drop one.")
    # Arrow's times and dictionaries lack much of what pandas' own can do.
    awkward = _awkward(frame)
    return with_columns(frame, {n: pa.array(frame[n]).to_pandas(date_as_object=False).array for n in awkward})


def like(frame: pd.DataFrame, X: Any) -> Any:
    """Convert `frame` to the type of `X`. Outside pandas, columns also take the dtypes of `X`."""
    if isinstance(X, pd.DataFrame):
        cast = {n: pa.array(frame[n]).cast(kind) for n, kind in _awkward(X).items() if n in frame.columns}
        return with_columns(frame, {name: pd.arrays.ArrowExtensionArray(each) for name, each in cast.items()})
    if is_frame(X) and library_of(X) == "polars":
        converted = like_library(frame, "polars")
        return converted.cast({name: X.schema[name] for name in converted.columns if name in X.schema})
    if is_frame(X):
        schema = pa.schema([_field(X.schema.field(name), column) for name, column in frame.items()])
        return pa.Table.from_pandas(frame, schema, preserve_index=False)
    if isinstance(X, Mapping):
        return _gathered(frame, X)
    if sparse.issparse(X):
        return type(X)(frame.to_numpy(dtype=X.dtype))
    if hasattr(X, "new_tensor"):
        return X.new_tensor(frame.to_numpy())
    return frame.to_numpy(dtype=X.dtype) if isinstance(X, np.ndarray) else frame.to_numpy().tolist()


def like_library(frame: pd.DataFrame, library: str) -> Any:
    """`frame` as a frame of "polars" or "pyarrow" if the user has that loaded; else as it is."""
    if library == "polars" and library in sys.modules:
        return sys.modules[library].from_pandas(frame)
    return pa.Table.from_pandas(frame, preserve_index=False) if library == "pyarrow" else frame


def take(X: Any, rows: np.ndarray | slice) -> Any:
    """Rows of any kind of input, by position, in its own type."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if isinstance(X, Mapping):
        return {name: take(each, rows) for name, each in X.items()}
    if sparse.issparse(X):
        return X.tocsr()[rows].asformat(X.format)
    if library_of(X) == "pyarrow" and not isinstance(rows, slice):
        return X.take(rows)
    if isinstance(rows, slice) or hasattr(X, "shape"):
        return X[rows]
    return [X[row] for row in rows]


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
        return (pa.concat_tables if isinstance(first, pa.Table) else pa.concat_arrays)(batches)
    return sys.modules[library].concat(batches) if library in ("polars", "torch") else np.concatenate(batches)


def with_stored_zeros(edited: Any, real: Any) -> Any:
    """Sparse `edited` rows with the zeros that the `real` ones store, since XGBoost tells 0 from absent."""
    new, old = edited.tocoo(), real.tocoo()
    zero = old.data == 0
    data, rows, columns = (
        np.concatenate([getattr(new, part), getattr(old, part)[zero]]) for part in ("data", "row", "col")
    )
    return type(edited)(sparse.coo_array((data, (rows, columns)), shape=new.shape).tocsr())


def _dense(X: Any) -> np.ndarray:
    if np.prod(X.shape) > MOST_SPARSE_CELLS:
        raise WhyboxError(
            f"Expected a sparse matrix of at most {MOST_SPARSE_CELLS:,} cells, got the shape {X.shape}. "
            "Pass fewer rows at a time, or an encoder= that gives fewer features."
        )
    return X.toarray()


def _field(field: Any, column: pd.Series) -> Any:
    """An Arrow field that takes `column`, whose categories may be ordered in the fit and not in the table."""
    own = field.type
    if not pa.types.is_dictionary(own) or not isinstance(column.dtype, pd.CategoricalDtype):
        return field
    return field.with_type(pa.dictionary(own.index_type, own.value_type, bool(column.dtype.ordered)))


def _from_polars(column: Any) -> Any:
    kind = column.dtype.base_type().__name__
    if kind == "Enum":
        return pd.Categorical(column.to_list(), categories=column.dtype.categories.to_list())
    if kind == "Categorical":
        return pd.Categorical(column.to_list())
    if column.null_count() and (kind == "Boolean" or column.dtype.is_integer()):
        return pd.array(column.to_list(), dtype=kind.replace("Boolean", "boolean"))
    return column.to_pandas()


def column_arrays(frame: pd.DataFrame) -> list[Any]:
    """Each column as a NumPy or a pandas array, which is not to be written to.

    This and `from_arrays` use pandas' own helpers, since a Series for each column takes twenty times as long.
    """
    return list(frame._iter_column_arrays())


def from_arrays(arrays: list[Any], like: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """A frame of the class of `like`, with its columns and attributes."""
    made = pd.DataFrame._from_arrays(arrays, like.columns, index, verify_integrity=False)
    return (made if type(like) is pd.DataFrame else like._constructor(made)).__finalize__(like)


def with_columns(frame: pd.DataFrame, columns: dict[Any, Any]) -> pd.DataFrame:
    frame = frame.copy(deep=False) if columns else frame
    for name, column in columns.items():
        frame[name] = column
    return frame


def _awkward(frame: pd.DataFrame) -> dict[Any, pa.DataType]:
    """Return the columns that hold Arrow's times or dictionaries, with their types."""
    if pd.ArrowDtype not in map(type, frame.dtypes.tolist()):
        return {}
    held = {n: each.pyarrow_dtype for n, each in frame.dtypes.items() if isinstance(each, pd.ArrowDtype)}
    return {n: e for n, e in held.items() if frame[n].dtype.kind in "Mm" or pa.types.is_dictionary(e)}


def _spread(arrays: Mapping[Any, Any]) -> pd.DataFrame:
    """An array of one value a row is the column of its name; a wider one gives "name[0]", "name[1]", …"""
    parts = []
    for name, array in arrays.items():
        if isinstance(array, pd.Series):
            parts.append(array.reset_index(drop=True).rename(name))
        else:
            values, columns = as_array(array), _columns(name, array)
            parts.append(pd.DataFrame(values.reshape(len(values), len(columns)), columns=columns))
    return pd.concat(parts, axis=1).infer_objects()


def _gathered(frame: pd.DataFrame, arrays: Mapping[Any, Any]) -> dict[Any, Any]:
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
