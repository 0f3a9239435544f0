"""Open one row in any of its forms, beside the table from which it may borrow."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from whybox.core.declared import Constraints
from whybox.core.dictionary import Dictionary
from whybox.core.segments import Gap, One
from whybox.domains.table.cells import scattered
from whybox.domains.table.constraints import FittedConstraints, fit_constraints
from whybox.domains.table.domain import Tables
from whybox.domains.table.naming import as_row
from whybox.domains.table.prose import written_cells
from whybox.domains.table.segments import Borrowing, RowPieces
from whybox.errors import WhyboxError, absent
from whybox.io.frames import has_names, like, row_count, take, to_pandas
from whybox.maths.magnitudes import MOST_FITTED

ADVICE = "Give among=X, a table of such rows from which other values can be borrowed."


@dataclass(frozen=True, kw_only=True)
class Among(Tables):
    """The form of a table, with its rows."""

    rows: Any
    constraints: FittedConstraints

    def segments(self, inputs: Any, gap: Gap) -> RowPieces:
        among = self.open(self.rows)
        texts = written_cells(inputs.frame, among.frame)
        return RowPieces(inputs, texts, Borrowing.of(inputs, among, self.constraints, texts, gap))


def one_row(x: Any, among: Any, constraints: Constraints | None) -> One | None:
    """The model gets rows in the type of `among`; without that, in the type of a table `x`, or as a frame."""
    is_record = isinstance(x, pd.Series) or (isinstance(x, Mapping) and all(map(is_scalar, x.values())))
    is_flat = not has_names(x) and np.ndim(x) == 1 and (among is not None or hasattr(x, "shape"))
    if is_record or is_flat:
        frame = pd.Series(x if is_record else list(np.asarray(x)), dtype=object).to_frame().T.infer_objects()
    elif (has_names(x) or np.ndim(x) == 2) and row_count(x) == 1:
        frame = to_pandas(x)
    else:
        return None

    def single(batch: Any) -> Any:
        new = to_pandas(batch).set_axis(frame.columns, axis=1)
        if is_record:
            return new.to_dict("records")[0] if isinstance(x, Mapping) else new.iloc[0].rename(x.name)
        return like(new, x)[0] if is_flat else like(new, x)

    if among is None:
        batch = frame if is_record or is_flat else x
        words = Dictionary(constraints.columns) if constraints else None
        return One(replace(Tables.of(batch), dictionary=words), batch, single, ADVICE)
    if not (has_names(among) or np.ndim(among) == 2) or row_count(among) < 2:
        raise WhyboxError(f"Expected among to be a table of two or more rows, got a {type(among).__name__}.")
    rows = take(among, np.sort(scattered(row_count(among), MOST_FITTED)))
    table = _matched(to_pandas(rows), frame.columns, has_names(among) and (is_record or has_names(x)))
    row = frame.set_axis(table.columns, axis=1)
    row = as_row(row.astype(object).iloc[0], table, True) if is_record or is_flat else row
    form, fitted = Tables.of(rows := like(table, rows)), fit_constraints(table, constraints)
    domain = Among(form.features, form.by_name, rows=rows, constraints=fitted)
    return One(domain.under(fitted), like(row, rows), single)


def _matched(table: pd.DataFrame, columns: pd.Index, by_name: bool) -> pd.DataFrame:
    for name in columns.difference(table.columns) if by_name else ():
        raise absent("column of among", name, table.columns)
    if not by_name and len(columns) != table.shape[1]:
        raise WhyboxError(f"Expected a row of {table.shape[1]} values, as in among, got {len(columns)}.")
    return table[columns] if by_name else table
