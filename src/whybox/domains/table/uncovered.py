"""Measure the columns of a table that no concept covers, and the clauses in its columns of text."""

import numpy as np
import pandas as pd

from whybox.core.uncovered import Coverage, UncoveredEffect
from whybox.domains.table.cells import scattered
from whybox.domains.table.identifiers import is_identifier
from whybox.domains.table.places import own_columns
from whybox.domains.table.prose import holds_words, prose_columns
from whybox.domains.table.rows import Rows
from whybox.domains.table.rules.outside import column_effects
from whybox.domains.table.text_column import InColumn, TextColumn
from whybox.domains.text.uncovered import clause_effects

EXCHANGED = 30  # texts, each of which is tried in as many rows


def uncovered_effects(rows: Rows, coverage: Coverage) -> list[UncoveredEffect]:
    places = coverage.places()
    covered = {name for place in places for name in own_columns(place)}
    outside = [name for name in rows.frame.columns if name not in covered and coverage.has_model]
    prose = [name for name in outside if _is_free_text(rows.frame[[name]])]
    cut = dict.fromkeys([*coverage.context, *(str(each) for each in outside if each not in prose)])
    found = column_effects(rows, coverage, cut)
    found += [_text_effect(rows, TextColumn(name), coverage) for name in prose if len(rows) > 1]
    for name in prose_columns(rows.frame) if coverage.has_model else ():
        spans = [each.spans for each in places if isinstance(each, InColumn) and name in each]
        found += clause_effects(rows, TextColumn(name), spans, coverage)
    return found


def _is_free_text(alone: pd.DataFrame) -> bool:
    """Such a column has no categories to compare, and to name one of its cells would be to quote a row."""
    return holds_words(alone.iloc[:, 0]) and (is_identifier(alone.iloc[:, 0]) or bool(prose_columns(alone)))


def _text_effect(rows: Rows, site: TextColumn, coverage: Coverage) -> UncoveredEffect:
    """Real texts are tried in the same rows, and cut into the halves that score higher and lower."""
    some, shown = scattered(len(rows), EXCHANGED), coverage.shown
    receivers, given = np.tile(some, len(some)), site.view(rows.take(some.repeat(len(some))))
    answers = coverage.ask(site.put(rows.take(receivers), given), receivers).reshape(len(some), len(some), -1)
    means = answers.mean(axis=1)
    order = means.argsort(axis=0)[:, shown[means.std(axis=0)[shown].argmax()]]
    lower, higher = (answers[half].mean(axis=0) for half in np.array_split(order, 2))
    sides = "in the half that scores higher", "in the other"
    return UncoveredEffect.of(str(site.column), *sides, higher - lower, shown)
