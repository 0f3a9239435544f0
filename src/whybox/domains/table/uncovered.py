"""Measure the columns of a table that no concept covers, and the clauses in its columns of text."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from whybox.core.uncovered import Coverage, UncoveredEffect
from whybox.domains.table.cells import Cells, scattered
from whybox.domains.table.constraints.patterns import MOST_COLUMNS
from whybox.domains.table.identifiers import is_identifier
from whybox.domains.table.places import own_columns
from whybox.domains.table.prose import holds_words, prose_columns
from whybox.domains.table.rows import Rows
from whybox.domains.table.rules.binning import MOST_LISTED
from whybox.domains.table.text_column import InColumn, TextColumn
from whybox.domains.text.uncovered import clause_effects
from whybox.maths.magnitudes import FEWEST_NAMED, TRIALS
from whybox.outputs.numbers import amount

EXCHANGED = 30  # texts, each of which is tried in as many rows

Cut = tuple[np.ndarray, str, str]
"""The groups of values on one side, and the words for both sides."""


def uncovered_effects(rows: Rows, coverage: Coverage) -> list[UncoveredEffect]:
    places = coverage.places()
    covered = {name for place in places for name in (*own_columns(place), *getattr(place, "near", ()))}
    outside = [name for name in rows.frame.columns if name not in covered and coverage.has_model]
    prose = [name for name in outside if _is_free_text(rows.frame[[name]])]
    cut = dict.fromkeys([*coverage.context, *(str(each) for each in outside if each not in prose)])
    found = _column_effects(rows, coverage, cut)
    found += [_text_effect(rows, TextColumn(name), coverage) for name in prose if len(rows) > 1]
    for name in prose_columns(rows.frame) if coverage.has_model else ():
        spans = [each.spans for each in places if isinstance(each, InColumn) and name in each]
        found += clause_effects(rows, TextColumn(name), spans, coverage)
    return found


def _is_free_text(alone: pd.DataFrame) -> bool:
    """Such a column has no categories to compare, and to name one of its cells would be to quote a row."""
    return holds_words(alone.iloc[:, 0]) and (is_identifier(alone.iloc[:, 0]) or bool(prose_columns(alone)))


def _text_effect(rows: Rows, field: TextColumn, coverage: Coverage) -> UncoveredEffect:
    """Real texts are tried in the same rows, and cut into the halves that score higher and lower."""
    some, shown = scattered(len(rows), EXCHANGED), coverage.shown
    receivers, given = np.tile(some, len(some)), field.view(rows.take(some.repeat(len(some))))
    answers = coverage.ask(field.put(rows.take(receivers), given), receivers).reshape(
        len(some), len(some), -1
    )
    means = answers.mean(axis=1)
    order = means.argsort(axis=0)[:, shown[means.std(axis=0)[shown].argmax()]]
    lower, higher = (answers[half].mean(axis=0) for half in np.array_split(order, 2))
    sides = "in the half that scores higher", "in the other"
    return UncoveredEffect.of(str(field.column), *sides, higher - lower, shown)


def _column_effects(rows: Rows, coverage: Coverage, columns: Iterable[str]) -> list[UncoveredEffect]:
    """Cut each column in two, like a rule, and give rows real values from either side.

    A derived column is left to those that it comes from.
    """
    cells, constraints, found = Cells.of(rows.frame), coverage.constraints, []
    blocks = constraints.blocks(n for n in columns if n in cells.plain and n not in constraints.derived)
    some = scattered(len(rows), np.clip(TRIALS * MOST_COLUMNS // (2 * len(blocks) + 1), FEWEST_NAMED, TRIALS))
    for block in blocks:
        groups, cuts = _quartiles(cells, block[0]) if cells.is_amount(block[0]) else _categories(cells, block)
        pools = [np.flatnonzero(groups == each) for each in range(groups.max() + 1)]
        if len(pools) < 2:
            continue
        donors = np.hstack([np.resize(pool[scattered(len(pool), len(some))], len(some)) for pool in pools])
        at, sizes = np.tile(some, len(pools)), np.array([len(each) for each in pools])
        new, valid = constraints.assign(cells.take(at), {name: cells[name][donors] for name in block})
        kept = np.flatnonzero(np.tile(valid.reshape(len(pools), -1).all(axis=0), len(pools)))
        if len(kept) > len(pools):
            edited = rows.take(at[kept]).rewritten(new.take(kept), constraints.reach(block))
            answers = np.stack(np.split(coverage.ask(edited, at[kept]), len(pools)))
            effects = []
            for inside, side, other in cuts:
                moves = np.subtract(*(np.average(answers[e], 0, sizes[e]) for e in (inside, ~inside)))
                effects.append(UncoveredEffect.of(block[0], side, other, moves, coverage.shown))
            found.append(max(effects, key=lambda each: abs(each.effect)))
    return found


def _categories(cells: Cells, block: list[str]) -> tuple[np.ndarray, list[Cut]]:
    """Each row's place among the commonest values, or -1; and the cut of each value from the others."""
    values, kind = pd.Series(cells[block[0]]), cells.kind(block[0])
    if len(block) > 1 and all(cells.kind(n).numeric and np.isin(cells[n], (0, 1)).all() for n in block):
        values = pd.Series(np.array(block)[np.argmax([cells[name] for name in block], axis=0)])
    elif kind.name == "flag":
        values = values.map({0: False, 1: True})
    counts = values.value_counts().iloc[:MOST_LISTED]
    words = [amount(e) if kind.measured or n >= FEWEST_NAMED else "a rare value" for e, n in counts.items()]
    others = words[::-1] if len(words) == 2 else ["another value"] * len(words)
    cuts = [(np.arange(len(words)) == at, word, others[at]) for at, word in enumerate(words)]
    return counts.index.get_indexer(values), cuts


def _quartiles(cells: Cells, name: str) -> tuple[np.ndarray, list[Cut]]:
    """Each row's quartile, or -1; and two cuts: at the median, and between the middle and the ends."""
    values, known = cells[name], cells[name][~np.isnan(cells[name])]
    edges = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower").clip(max=np.unique(known)[-2]))
    is_date, place, middle = cells.kind(name).name == "date", np.arange(len(edges) + 1), len(edges) // 2
    words = [str(pd.Timestamp(each, unit="us").date()) if is_date else amount(each) for each in edges]
    cuts = [(place > middle, f"above {words[middle]}", f"{words[middle]} or under")]
    cuts += [(place % 3 == 0, f"outside {words[0]} to {words[-1]}", "within that")] * (len(edges) == 3)
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values)), cuts
