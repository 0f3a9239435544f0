"""Keep a table's identifiers out of a fit, unless the model reads them."""

import re
from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.blackbox.fingerprint import ROUNDED, gap_beyond_noise
from whybox.core.features import MOST_CATEGORIES, NAMED_AS_ID
from whybox.domains.table.cells import scattered
from whybox.domains.table.prose import holds_words, prose_columns
from whybox.errors import WhyboxError
from whybox.io.frames import has_names, like, take, to_pandas
from whybox.maths.magnitudes import FEWEST_NAMED, SAMPLE

SHORTEST_CODE = 10_000  # whole numbers that all lie above this may be codes; smaller ones are counts and ages


def is_identifier(column: pd.Series) -> bool:
    """Whether its cells are names that few others share, or codes. The commonest may stand for none."""
    if column.dtype.kind == "f" and sum(each % 1 > 0 for each in set(column.iloc[:SAMPLE].dropna())) > 1:
        return False  # spares a count of a million measurements
    try:
        counts = column.value_counts().loc[lambda each: each > 0].iloc[1:]
    except TypeError:  # cells that hold lists
        return False
    if len(counts) < FEWEST_NAMED:
        return False
    values, many = pd.Series(counts.index.tolist()), len(counts) > MOST_CATEGORIES
    rare, named = counts[counts < FEWEST_NAMED].sum() > counts.sum() / 2, NAMED_AS_ID.search(str(column.name))
    if values.dtype.kind in "iuf":
        codes = len(values) == counts.sum() or values.min() >= SHORTEST_CODE or named
        return bool((rare or many) and codes and (values % 1 == 0).all())
    if holds_words(values):
        return bool(rare or (many and (named or values.str.contains(r"\d{3}").all())))
    return isinstance(values[0], bytes | UUID) and bool(rare or many)


def without_identifiers(
    X: Any, box: BlackBox | None, keep: Collection[Hashable], probes: float = SAMPLE
) -> Any:
    """`X` with one stand-in for all cells of each identifier that the model answers the same without.

    No part of a fit can then hold one. The model is tried on up to `probes` rows. Of a model that cannot be
    asked, only identifiers that are text are known to be unread.
    """
    frame = to_pandas(X) if has_names(X) or isinstance(X, np.ndarray) else pd.DataFrame()
    names = [name for name in frame.columns if str(name) not in map(str, keep) and is_identifier(frame[name])]
    if box is None:
        names = [name for name in names if frame[name].dtype.kind in "OU" or NAMED_AS_ID.search(str(name))]
    elif box.metered and box.columns:  # a prompt reads its fields and nothing else
        names = [name for name in names if name not in box.columns]
    elif names:
        some = take(X, scattered(len(frame), int(min(probes, SAMPLE))))
        answers = box.predict_proba(some)
        if not _is_blind(box, some, answers, names):
            names = [name for name in names if len(names) > 1 and _is_blind(box, some, answers, [name])]
        # Noise hides what a text does to a few rows, so a model that samples is taken to read its prose.
        if (prose := prose_columns(frame[names])) and not np.allclose(
            box.predict_proba(some), answers, atol=ROUNDED
        ):
            names = [name for name in names if name not in prose]
    return _masked(X, names) if names else X


def unquoted(
    frame: pd.DataFrame,
    read: Collection[str],
    named: Collection[str],
    ask: Callable[[pd.DataFrame], Any] | None,
) -> pd.DataFrame:
    """`frame` as it may lend cells: in the columns `read`, a stand-in for each identifier not `named`."""
    lent = frame.copy(deep=False)
    for label in (each for each in frame.columns if str(each) in read):
        column = frame[label]
        if column.dtype != "category" and holds_words(column) and is_identifier(column):
            rare = (column.map(column.value_counts()) < FEWEST_NAMED) & ~column.isin(named)
            lent[label] = column.mask(rare, _stand_in(column.where(rare)))
    with suppress(WhyboxError):  # a model that looks the cells up needs real ones
        if ask and not lent.equals(frame):
            ask(lent.iloc[scattered(len(lent), SAMPLE)])
        return lent
    return frame


def _is_blind(box: BlackBox, X: Any, answers: np.ndarray, names: list[Hashable]) -> bool:
    try:
        tolerance = 1e-6 * np.abs(answers).max()  # single precision
        return not gap_beyond_noise(answers, lambda: box.predict_proba(_masked(X, names)), tolerance, 1)
    except WhyboxError:  # it looks the cells up, or parses them
        return False


def _masked(X: Any, names: list[Hashable]) -> Any:
    frame = to_pandas(X).copy(deep=False)
    for name in names:
        frame[name] = _stand_in(frame[name])
    return like(frame, X)


def _stand_in(column: pd.Series) -> pd.Series:
    """Of the column's type, and in the shape of its first cell, as "000-00-0000" is."""
    first = next(iter(column.dropna()), "")
    if isinstance(first, str):
        cell: object = re.sub(r"[^\W\d]+", "x", re.sub(r"\d", "0", first[:40]))
    else:
        cell = UUID(int=0) if isinstance(first, UUID) else type(first)(0)
    return pd.Series(cell, column.index, "category" if column.dtype == "category" else column.dtype)
