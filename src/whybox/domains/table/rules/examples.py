"""Make up rows for the values of a rule that a table of very few rows does not show."""

import math
from collections.abc import Iterable
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.declared import Concept
from whybox.domains.table.cells import Cells
from whybox.domains.table.rules.language import Expression
from whybox.domains.table.rules.levels import Levels
from whybox.maths.magnitudes import SAMPLE

FACTORS = (0.5, 2, 0.1, 10)  # by which a column is tried that has no cut of its own, as one of a ratio


def with_every_value(frame: pd.DataFrame, concepts: Iterable[Concept]) -> pd.DataFrame:
    """`frame`, and after it the first row changed in the fewest columns to each value that no row has."""
    for concept in (each for each in concepts if each.rules):
        reader, cells = (
            Levels.of(concept) if concept.levels else Expression(concept.rules[0]),
            Cells.of(frame),
        )
        names = [name for name in reader.columns if name in (concept.change or reader.columns)]
        options = [_options(reader, cells, name) for name in names]
        picks = np.array([*islice(product(*(range(len(each)) for each in options)), SAMPLE)], int)
        picks = picks[np.argsort((picks > 0).sum(axis=1), kind="stable")]
        new = {name: np.array(own, object)[at] for name, own, at in zip(names, options, picks.T, strict=True)}
        tried = cells.take(np.zeros(len(picks), int)).put(new)
        codes, first = np.unique(reader.read(tried), return_index=True)
        if len(lacking := first[(codes >= 0) & ~np.isin(codes, reader.read(cells))]):
            rows = tried.take(lacking).written(frame.iloc[[0] * len(lacking)], names)
            frame = pd.concat([frame, rows], ignore_index=True)
    return frame


def _options(rule: Expression, cells: Cells, name: str) -> list[Any]:
    """The first row's own cell, and then what the rule suggests: its words, and a step beside its cuts."""
    own, kind = cells[name][0], cells.kind(name).name
    if kind != "number":
        return [own, *([0, 1] if kind == "flag" else [word for column, word in rule.words if column == name])]
    cuts = [cut for term in rule.terms(cells) if term.is_column(name) for cut in term.cuts]
    whole = all(each % 1 == 0 for each in (own, *cuts))
    steps = [max(10 ** math.floor(math.log10(abs(cut) or 10) - 1), whole) for cut in cuts]
    beside = [cut + side * step for side in (0, 1, -1) for cut, step in zip(cuts, steps, strict=True)]
    return [own, *(beside or [np.round(own * each, 0 if whole else 9) for each in FACTORS])]
