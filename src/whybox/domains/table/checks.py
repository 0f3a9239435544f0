"""The audit's checks of a table: are edited rows possible, and like the real ones?"""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.features import Features
from whybox.domains.table.cells import Cells
from whybox.domains.table.text_column import InColumn, TextColumn
from whybox.domains.text.checks import rewriting
from whybox.engine.audit_record import BINS, FEWEST_EDITS, AuditRecord, Check, Results, mean

MOST_COLUMNS = 200  # those that edits move most often, and then the first

IMPOSSIBLE = Check(
    "impossible", "impossible-rows", "lower", 0.0, 0.01,
    "How many edited rows are impossible, by the table's constraints?",
    "{figure} of the edited rows break a constraint of the table, most for {about}.",
    "The model's answers on such rows mean nothing. Correct the editor, or the constraints.",
)  # fmt: skip
OFF_SUPPORT = Check(
    "off_support", "unlike-real-rows", "lower", 0.25, None,
    "For the worst concept, how many edited rows look unlike any real row?",
    "Real rows do not combine values as {figure} of the edits do for {about}, most often with {fault}.",
    "The model never saw such rows. Put these columns in one concept, or require their relation.",
)  # fmt: skip


def edited_rows(record: AuditRecord) -> Results:
    features, constraints = record.fit.domain.features, record.fit.constraints
    if constraints is None or not features.features:
        return
    real, *codes = record.asked()
    edited = record.fit.concepts.edit(real, *codes)
    old = Cells.of(real.frame)
    broken = ~constraints.kept(Cells.of(edited.frame, old), old, constraints.columns)
    yield record.worst(IMPOSSIBLE, record.by_concept(broken), mean(broken))
    whole: Any = record.whole.query.inputs
    faults = _faults(features, whole.values, real.values, edited.values)
    shares = np.bincount(record.concept, faults != "") / np.bincount(record.concept).clip(FEWEST_EDITS)
    own = Counter(faults[(faults != "") & (record.concept == shares.argmax())])
    yield record.worst(OFF_SUPPORT, shares, fault=max(own, key=own.__getitem__, default=""))


def edited_texts(record: AuditRecord) -> Results:
    """The checks of text, for the concepts that live in a column of it."""
    first, codes = record.engine.query.inputs.take(np.arange(1)), record.engine.query.codes[:1]
    edited = np.unique(record.concept).tolist() if record.has_surrogate else []  # phrases are only cut out
    places = {k: record.fit.concepts.locate(first, codes, k) for k in edited}
    yield from rewriting(record, {k: TextColumn(e[0]) for k, e in places.items() if isinstance(e, InColumn)})


def _faults(features: Features, real: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """For each edit, in words, a value that it set or a pair of values that no real row has; or ""."""
    moved, low, high = (new != old) & ~np.isnan(new), features.trait("low"), features.trait("high")
    # The fit's rows are a sample, so a real value may lie somewhat beyond theirs.
    beyond = (np.abs(new - (low + high) / 2) > high - low) & features.trait("numeric") & moved
    columns, every = np.argsort(-moved.sum(axis=0), kind="stable")[:MOST_COLUMNS], np.vstack([real, old, new])
    bins = np.transpose([_bins(real[:, at], every[:, at], features.features[at].kind) for at in columns])
    seen, before, after = np.split(bins + np.arange(len(columns)) * (BINS + 1), [len(real), -len(new)])
    hot = np.zeros((len(real), len(columns) * (BINS + 1)), dtype=np.float32)
    np.put_along_axis(hot, seen, 1, axis=1)
    expected = np.outer(hot.sum(axis=0), hot.mean(axis=0))  # were the columns independent
    # So many are expected that, of all a row's pairs, chance empties one in a hundred edits.
    unseen = (expected > np.log(100 * len(columns))) & (hot.T @ hot == 0)
    faults, names = np.full(len(new), "", object), np.array([str(features.name(e)) for e in columns], object)
    for place, at in reversed(list(enumerate(columns))):
        rows = np.flatnonzero(moved[:, at])
        odd = unseen[after[rows, place, None], after[rows]] & ~unseen[before[rows, place, None], before[rows]]
        edit, other = np.nonzero(odd)
        faults[rows[edit]] = f"{names[place]} at odds with " + names[other]
        faults[beyond[:, at]] = f"{names[place]} far outside its range"
    return faults


def _bins(real: np.ndarray, values: np.ndarray, kind: str) -> np.ndarray:
    """The bin of each value: its level or its quantile among the real ones. The last holds the rest."""
    levels = pd.Series(real).value_counts().index
    if kind == "category" or len(levels) <= BINS:
        return levels[:BINS].get_indexer(values) % (BINS + 1)
    edges = np.quantile(real[np.isfinite(real)], np.arange(1, BINS) / BINS)
    return np.where(np.isnan(values), BINS, np.searchsorted(edges, values))
