"""Tell a table's columns of prose from those of names, codes and categories."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from whybox.core.features import MOST_CATEGORIES
from whybox.domains.text.pieces import STOPS, words
from whybox.maths.magnitudes import TRIALS

SENTENCE, NOTE, PARAGRAPH = 3, 5, 8  # words in a typical cell: with a full stop, seldom repeated, in any case


def holds_words(column: pd.Series) -> bool:
    """Is every cell that is not empty a string?"""
    return infer_dtype(column.cat.categories if column.dtype == "category" else column) == "string"


def typical_length(column: pd.Series) -> float:
    """The median number of words in the column's distinct cells; 0 unless it holds strings."""
    cells = column.dropna().unique()[:TRIALS] if holds_words(column) else []
    return float(np.median([len(words(each[:200])) for each in cells])) if len(cells) else 0.0


def holds_text(column: pd.Series) -> bool:
    """Cells of two words that often repeat are categories, as "credit card" is."""
    length = typical_length(column) if column.dtype != "category" else 0
    return length >= SENTENCE or (length > 1 and 2 * column.nunique() > column.count())


def prose_columns(frame: pd.DataFrame) -> list[Hashable]:
    return [name for name, dtype in frame.dtypes.items() if dtype.kind in "OU" and _is_prose(frame[name])]


def written_cells(row: pd.DataFrame, among: pd.DataFrame | None = None) -> list[Hashable]:
    """The texts of one row. Beside other cells a few words are a category, and so are words that recur."""
    cells = {name: each for name, each in row.iloc[0].items() if isinstance(each, str)}
    lengths = {n: len(words(e)) if " " in e or not e.isascii() else 1 for n, e in cells.items()}
    least = 2 if len(cells) == row.shape[1] and max(lengths.values()) >= SENTENCE else NOTE
    found = [n for n, e in cells.items() if lengths[n] >= least or (lengths[n] > 1 and e[-1] in STOPS)]
    if among is None:
        return found
    prose = prose_columns(among)
    return [n for n in row.columns if n in prose or (n in found and among[n].nunique() > len(among) / 2)]


def _is_prose(column: pd.Series) -> bool:
    distinct = column.dropna().unique() if holds_words(column) else []
    if len(distinct) <= MOST_CATEGORIES:  # however long their names
        return False
    cells = distinct[:TRIALS]
    # A path, address or key has many parts too, but no spaces between them.
    if np.mean([" " in each or not each.isascii() for each in cells]) < 0.5:
        return False
    # The names of firms may end in a full stop too.
    stopped = np.mean([each.rstrip().endswith(tuple(STOPS)) and not each.istitle() for each in cells]) > 0.5
    least = SENTENCE if stopped else NOTE if len(distinct) > column.count() / 2 else PARAGRAPH
    return typical_length(column) >= least
