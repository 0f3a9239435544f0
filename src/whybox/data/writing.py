"""Writing results a chunk at a time, to standard output or to a file that is whole or untouched."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

import duckdb
import numpy as np
import pandas as pd

from whybox.data.atomic import replacing
from whybox.data.table_types import quoted
from whybox.data.tables import connect
from whybox.errors import WhyboxError

FORMULA = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def text_output(path: Path | None) -> Iterator[TextIO]:
    """Meanwhile, whatever a model prints goes to standard error, and not among the results."""
    out = sys.stdout
    with redirect_stdout(sys.stderr):
        if path is None:
            yield out
            return
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            yield file


def write_csv(frames: Iterable[pd.DataFrame], out: TextIO) -> None:
    for count, frame in enumerate(frames):
        safe = frame.copy(deep=False)
        for name in frame.select_dtypes(exclude=["number", "bool", "datetime"]).columns:
            safe[name] = _each_distinct(frame[name], inert)
        header = [inert(name) for name in frame.columns] if count == 0 else False
        safe.to_csv(out, index=False, header=header, lineterminator="\n")


def json_text(value: Any) -> str:
    """Strict JSON: what is not a finite number becomes null."""
    return json.dumps(plain(value), ensure_ascii=False, indent=1, allow_nan=False)


def plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def inert(cell: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA) else cell


def write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    with replacing(path) as draft, connect() as (connection, scratch):
        try:
            parts: list[Path] = []
            for frame in frames:
                parts.append(scratch / f"{len(parts)}.parquet")
                mixed = {
                    name: _each_distinct(frame[name], str) for name in frame if frame[name].dtype == object
                }
                connection.register("chunk", frame.assign(**mixed))
                connection.execute(f"COPY chunk TO {quoted(str(parts[-1]))} (FORMAT parquet)")
                connection.unregister("chunk")
            if len(parts) == 1:
                draft.write_bytes(parts[0].read_bytes())
                return
            source = f"read_parquet([{', '.join(quoted(str(part)) for part in parts)}], union_by_name = true)"
            connection.execute(f"COPY (FROM {source}) TO {quoted(str(draft))} (FORMAT parquet)")
        except duckdb.IOException as error:
            raise WhyboxError(f"Could not write {path}: {error}. Any earlier file is unchanged.") from error


def check_writable(path: Path | None, *inputs: Any) -> None:
    """Fail before the work rather than after it."""
    if path is None:
        return
    if any(each is not None and Path(each).resolve() == path.resolve() for each in inputs):
        raise WhyboxError(f"{path} is also an input. Choose another name for the output.")
    if path.is_dir() or not path.parent.is_dir():
        raise WhyboxError(f"Cannot write {path}: expected a file's name in a folder that exists.")


def _each_distinct(column: pd.Series, change: Any) -> pd.Categorical:
    codes, distinct = pd.factorize(column)
    merged, changed = pd.factorize(np.array([change(each) for each in distinct], dtype=object))
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], changed)
