"""Draw a row of a table as named cells."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from whybox.core.dictionary import Dictionary
from whybox.core.views import MarkedText, NamedCells, Segment
from whybox.domains.text.drawing import difference, marked


def marked_cells(
    frame: pd.DataFrame, row: int, columns: list[Hashable], places: Mapping[str, Any], words: Dictionary
) -> NamedCells:
    """A place is a list of columns. That of a concept in a text column also has `spans` for each row."""
    cells = {}
    for column in columns:
        cell, entry = frame[column].iloc[row], words[str(column)]
        spans = {
            n: each.spans[row] for n, each in places.items() if column in each and hasattr(each, "spans")
        }
        is_plain = isinstance(cell, str) and not entry.special
        text = marked(cell, spans) if is_plain else marked(entry.words(cell), {})
        cells[entry.label or str(column)] = text
    return NamedCells(cells)


def changed_cells(
    old: pd.DataFrame, new: pd.DataFrame, row: int, columns: Any, prose: Any, words: Dictionary
) -> NamedCells:
    """These `columns` of a row, before and after. In those of `prose` only the changed words are marked."""
    cells = {}
    for name in columns:
        was, now = old[name].iloc[row], new[name].iloc[row]
        heading, entry = words[name].label or str(name), words[name]
        if name in prose:
            cells[heading] = difference(was if isinstance(was, str) else "", str(now))
        else:
            cells[heading] = MarkedText([Segment("del", entry.words(was)), Segment("ins", entry.words(now))])
    return NamedCells(cells)
