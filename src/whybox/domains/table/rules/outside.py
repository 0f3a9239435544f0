"""Measure how far single columns move the model, so that one which no concept covers is not overlooked.

Each column is cut in two, like a rule, and every row is given real values from either side.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from whybox.core.uncovered import Coverage, UncoveredEffect
from whybox.domains.table import Rows
from whybox.domains.table.cells import FEWEST_NAMED, TRIALS, Cells, scattered
from whybox.domains.table.constraints.patterns import MOST_COLUMNS
from whybox.domains.table.rules.binning import MOST_LISTED
from whybox.outputs.numbers import amount


def column_effects(rows: Rows, coverage: Coverage, columns: Iterable[str]) -> list[UncoveredEffect]:
    """A derived column is left to those that it comes from."""
    constraints, shown = coverage.constraints, coverage.shown
    cells, derived = Cells.of(rows.frame), {each.column for each in constraints.formulas}
    blocks = constraints.blocks(name for name in columns if name not in derived)
    count = int(np.clip(TRIALS * MOST_COLUMNS // (2 * len(blocks) + 1), FEWEST_NAMED, TRIALS))
    some, found = scattered(len(rows), count), []
    for block in blocks:
        groups, sides = _groups(cells, block)
        if not sides:
            continue
        pools = [np.flatnonzero(groups == each) for each in range(groups.max() + 1)]
        donors = np.concatenate(
            [np.resize(pool[scattered(len(pool), len(some))], len(some)) for pool in pools]
        )
        at, moved = np.tile(some, len(pools)), constraints.reach(block)
        old = cells.take(at)
        new, possible = constraints.assign(old, {name: cells[name][donors] for name in block})
        possible = possible.reshape(len(pools), -1).all(axis=0)
        if possible.sum() < 2:
            continue
        kept = np.flatnonzero(np.tile(possible, len(pools)))
        answers = coverage.ask(rows.take(at[kept]).rewritten(new.take(kept), moved), at[kept])
        answers, sizes = (
            answers.reshape(len(pools), possible.sum(), -1),
            np.array([len(each) for each in pools]),
        )
        cuts = []
        for inside, *words in sides:
            moves = np.subtract(*(np.average(answers[each], 0, sizes[each]) for each in (inside, ~inside)))
            cuts.append(UncoveredEffect.of(block[0], words[0], words[1], moves, shown))
        found.append(max(cuts, key=lambda each: abs(each.effect)))
    return found


def _groups(cells: Cells, block: list[str]) -> tuple[np.ndarray, list[tuple[np.ndarray, str, str]]]:
    """Each row's group of values, or -1; and each cut to try: its groups, and both sides' words."""
    values, kind = cells[block[0]], cells.kind(block[0])
    if kind.name == "other":
        return np.zeros(0), []
    if len(block) > 1 and all(cells.kind(n).numeric and np.isin(cells[n], (0, 1)).all() for n in block):
        values = np.array(block, dtype=object)[np.argmax([cells[name] for name in block], axis=0)]
    counts = pd.Series(values).value_counts()
    if values.dtype == object or kind.categorical or len(counts) <= 2:
        levels = counts.index[:MOST_LISTED]
        words = [
            amount(bool(each) if kind.name == "flag" and values.dtype != object else each) for each in levels
        ]
        if values.dtype == object or kind.categorical:
            words = [
                "a rare value" if count < FEWEST_NAMED else word
                for word, count in zip(words, counts, strict=False)
            ]
        others = words[::-1] if len(levels) == 2 else ["another value"] * len(levels)
        sides = [(np.arange(len(levels)) == at, word, others[at]) for at, word in enumerate(words)]
        return levels.get_indexer(values), sides if len(levels) > 1 else []
    known = values[~np.isnan(values)]
    cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower"))
    cuts = cuts[cuts < known.max()] if cuts[0] < known.max() else np.array([known[known < known.max()].max()])
    words = [
        str(pd.Timestamp(each, unit="us").date()) if kind.name == "date" else amount(each) for each in cuts
    ]
    place, middle = np.arange(len(cuts) + 1), len(cuts) // 2
    sides = [(place > middle, f"above {words[middle]}", f"{words[middle]} or under")]
    if len(cuts) == 3:  # for a model that minds both ends
        sides.append((place % 3 == 0, f"outside {words[0]} to {words[2]}", "within that"))
    return np.where(np.isnan(values), -1, np.searchsorted(cuts, values)), sides
