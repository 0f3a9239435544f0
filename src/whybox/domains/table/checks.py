"""The audit's checks of a table: are edited rows possible, and like the real ones?"""

import numpy as np
import pandas as pd

from whybox.core.checks import Criterion, mean
from whybox.core.features import Features
from whybox.domains.table.text_column import InColumn, TextColumn
from whybox.domains.text.checks import rewriting
from whybox.engine.record import Figures, Record

BINS = 6
MOST_LEVELS = 16
MOST_COLUMNS = 200  # those that edits move most often, and then the first
ALL_BUT_NEVER = 0.02  # of the rows that independent columns would put in a pair of bins
FEWEST_EDITS = 20

IMPOSSIBLE = Criterion(
    "impossible", "impossible-rows", "lower", 0.0, 0.01,
    "How many edited rows are impossible, by the table's constraints?",
    "{figure} of the edited rows break a constraint of the table, most for {about}.",
    "The model's answers on such rows mean nothing. Correct the editor, or the constraints.",
)  # fmt: skip
OFF_SUPPORT = Criterion(
    "off_support", "unlike-real-rows", "lower", 0.25, None,
    "For the worst concept, how many edited rows look unlike any real row?",
    "Real rows do not combine values as {figure} of the edits do for {about}, most often with {fault}.",
    "The model was asked about rows unlike any it has seen. Put such columns in one concept, or require "
    "their relation as a constraint.",
)  # fmt: skip


def edited_rows(record: Record) -> Figures:
    features, constraints = record.fit.domain.features, record.fit.constraints
    if record.answers is None or constraints is None or not len(record.row) or not features.features:
        return
    real, *codes = record.asked()
    edited = record.fit.concepts.edit(real, *codes)
    new, old = (each.cells(record.fit.rules.editor.kinds) for each in (edited, real))
    broken = ~constraints.kept(new, old, constraints.columns)
    yield from record.worst(IMPOSSIBLE, record.by_concept(broken), mean(broken))
    culprits = _unseen_pairs(features, record.whole.query.inputs.values, real.values, edited.values)
    odd = culprits[:, 0] >= 0
    shares = np.bincount(record.concept, odd) / np.bincount(record.concept).clip(FEWEST_EDITS)
    worst, fault = int(shares.argmax()), ""
    if shares.max():
        moved, other = map(
            features.name, pd.DataFrame(culprits[odd & (record.concept == worst)]).value_counts().idxmax()
        )
        fault = f"{moved} far outside its range" if moved == other else f"{moved} at odds with {other}"
    yield OFF_SUPPORT(shares.max(), record.names[worst], about=record.about(worst), fault=fault)


def edited_texts(record: Record) -> Figures:
    """The checks of text, for the concepts that live in a column of it."""
    if record.answers and record.has_surrogate:
        first, codes = record.engine.query.inputs.take(np.arange(1)), record.engine.query.codes[:1]
        places = {k: record.fit.concepts.locate(first, codes, k) for k in np.unique(record.concept).tolist()}
        yield from rewriting(
            record, {k: TextColumn(e[0]) for k, e in places.items() if isinstance(e, InColumn)}
        )


def _unseen_pairs(features: Features, real: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """For each edit, a feature that it moved and another, whose new values no real rows combine; or -1."""
    moved, low, high = (new != old) & ~np.isnan(new), features.trait("low"), features.trait("high")
    # The fit's rows are a sample, so a real value may lie somewhat beyond theirs.
    beyond = (np.abs(new - (low + high) / 2) > high - low) & features.trait("numeric")
    columns, every = np.argsort(-moved.sum(axis=0), kind="stable")[:MOST_COLUMNS], np.vstack([real, old, new])
    bins = np.column_stack(
        [_bins(real[:, at], every[:, at], features.features[at].kind == "category") for at in columns]
    )
    seen, before, after = np.split(bins + np.arange(len(columns)) * (MOST_LEVELS + 1), [len(real), -len(new)])
    hot = np.zeros((len(real), len(columns) * (MOST_LEVELS + 1)), dtype=np.float32)
    np.put_along_axis(hot, seen, 1, axis=1)
    together = hot.T @ hot
    expected = np.outer(together.diagonal(), together.diagonal()) / len(real)
    # So many are expected that, of all a row's pairs, chance empties one in a hundred edits.
    unseen = (expected > np.log(100 * len(columns))) & (together <= ALL_BUT_NEVER * expected)
    culprits = np.full((len(new), 2), -1)
    for place, at in reversed(list(enumerate(columns))):
        rows = np.flatnonzero(moved[:, at])
        odd = unseen[after[rows, place, None], after[rows]] & ~unseen[before[rows, place, None], before[rows]]
        odd[:, place] = beyond[rows, at]
        found = odd.any(axis=1)
        culprits[rows[found], 0], culprits[rows[found], 1] = at, columns[odd.argmax(axis=1)[found]]
    return culprits


def _bins(real: np.ndarray, values: np.ndarray, category: bool) -> np.ndarray:
    """The bin of each value: its level or its quantile among the real ones. The last holds the rest."""
    levels = pd.Series(real).value_counts().index
    if category or len(levels) <= MOST_LEVELS:
        return levels[:MOST_LEVELS].get_indexer(values) % (MOST_LEVELS + 1)
    edges = np.quantile(real[np.isfinite(real)], np.arange(1, BINS) / BINS)
    return np.where(np.isnan(values), MOST_LEVELS, np.searchsorted(edges, values))
