"""What a new table holds that an old one never did: a renamed category, empty cells, another unit."""

from collections.abc import Iterator

import pandas as pd

from whybox.core.features import MOST_CATEGORIES, MOST_LEVELS, Kind
from whybox.maths.magnitudes import FEWEST_NAMED
from whybox.outputs.numbers import few

BEYOND = 0.05  # of new numbers: a few lie beyond the old ones' range by chance


def novelties(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[tuple[str, int]]:
    """Each in words, with the number of new rows that have it."""
    for name, column in new.items():
        known, filled, kind = old[name].dropna(), column.dropna(), Kind.of(old[name].dropna())
        if len(filled) < len(column) and len(known) == len(old):
            yield f"an empty {name}", len(column) - len(filled)
        elif len(known) and not len(filled):
            yield f"an empty {name} throughout", len(column)
        if kind.name == "other" or not len(filled):
            continue
        before = known.value_counts()
        if kind.name == "number" and kind.measured and len(before) > MOST_LEVELS:
            if (beyond := ~pd.to_numeric(filled).between(known.min(), known.max())).mean() > BEYOND:
                yield f"{name} outside its old range", int(beyond.sum())
        elif kind.name != "date" and len(before) <= max(MOST_CATEGORIES, len(known) / FEWEST_NAMED):
            gone = [repr(each) for each in before.index[before >= FEWEST_NAMED].difference(filled.unique())]
            fresh = filled[~filled.isin(known)].astype(object).value_counts().head(MOST_CATEGORIES)
            for value, count in fresh.items():
                yield f"{name} = {value!r}" + (f", while none has {few(gone, 'or')}" if gone else ""), count
