"""Draw a row of a table as named cells."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from whybox.core.views import MarkedText, NamedCells, Segment
from whybox.domains.text.drawing import difference, marked
from whybox.outputs.numbers import amount


def marked_cells(
    frame: pd.DataFrame, row: int, columns: list[Hashable], places: Mapping[str, Any]
) -> NamedCells:
    """A place is a list of columns. That of a concept in a text column also has `spans` for each row."""
    cells = {}
    for column in columns:
        cell = frame[column].iloc[row]
        spans = {
            n: each.spans[row] for n, each in places.items() if column in each and hasattr(each, "spans")
        }
        cells[str(column)] = marked(cell, spans) if isinstance(cell, str) else marked(amount(cell), {})
    return NamedCells(cells)


def changed_cells(old: pd.DataFrame, new: pd.DataFrame, row: int, columns: Any, prose: Any) -> NamedCells:
    """These `columns` of a row, before and after. In those of `prose` only the changed words are marked."""
    cells = {}
    for name in columns:
        was, now = old[name].iloc[row], new[name].iloc[row]
        if name in prose:
            cells[str(name)] = difference(was if isinstance(was, str) else "", str(now))
        else:
            cells[str(name)] = MarkedText([Segment("del", amount(was)), Segment("ins", amount(now))])
    return NamedCells(cells)
