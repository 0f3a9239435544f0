"""The audit's checks of a table: are edited rows possible, and like the real ones?"""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from whybox.domains.table.cells import Cells, scattered
from whybox.domains.table.constraints.fitting import find_pairs
from whybox.domains.table.constraints.pairs import Pairs
from whybox.domains.table.text_column import InColumn, TextColumn
from whybox.domains.text.checks import rewriting
from whybox.engine.audit_record import FEWEST_EDITS, AuditRecord, Check, Results, mean

MOST_CHECKED = 500  # edits of a concept, which are made again; one of many levels has several for each row

IMPOSSIBLE = Check(
    "impossible", "impossible-rows", "lower", 0.0, 0.01,
    "How many edited rows are impossible, by the table's constraints?",
    "{figure} of the edited rows break a constraint of the table, most for {about}.",
    "The model's answers on such rows mean nothing. Correct the editor, or the constraints.",
)  # fmt: skip
OFF_SUPPORT = Check(
    "off_support", "unlike-real-rows", "lower", 0.1, None,
    "For the worst concept, how many edited rows look unlike any real row?",
    "Real rows do not combine values as {figure} of the edits do for {about}, most often with {fault}.",
    "The model never saw such rows. Put these columns in one concept, and neither in the context.",
)  # fmt: skip


def edited_rows(record: AuditRecord) -> Results:
    features, constraints = record.fit.domain.features, record.fit.constraints
    if constraints is None or not features.features:
        return
    own = [np.flatnonzero(record.concept == k) for k in range(len(record.names))]
    at = np.sort(np.concatenate([each[scattered(len(each), MOST_CHECKED)] for each in own]))
    record = replace(record, row=record.row[at], concept=record.concept[at], do=record.do[at])
    real, *codes = record.asked()
    edited = record.fit.concepts.edit(real, *codes)
    old = Cells.of(real.frame)
    new = Cells.of(edited.frame, old)
    broken = ~constraints.kept(new, old, constraints.columns)
    yield record.worst(IMPOSSIBLE, record.by_concept(broken), mean(broken))
    whole: Any = record.whole.query.inputs
    pairs = constraints.pairs if constraints.pairs.blocks else find_pairs(Cells.of(whole.frame), constraints)
    faults = _faults(pairs, old, new)
    # The fit's rows are a sample, so a real value may lie somewhat beyond theirs.
    low, high, values = features.trait("low"), features.trait("high"), edited.values
    beyond = (
        (np.abs(values - (low + high) / 2) > high - low) & features.trait("numeric") & (values != real.values)
    )
    for each in np.flatnonzero(beyond.any(axis=0)).tolist():
        faults[beyond[:, each]] = f"{features.name(each)} far outside its range"
    shares = np.bincount(record.concept, faults != "") / np.bincount(record.concept).clip(FEWEST_EDITS)
    worst = Counter(faults[(faults != "") & (record.concept == shares.argmax())])
    yield record.worst(OFF_SUPPORT, shares, fault=max(worst, key=worst.__getitem__, default=""))


def edited_texts(record: AuditRecord) -> Results:
    """The checks of text, for the concepts that live in a column of it."""
    first, codes = record.engine.query.inputs.take(np.arange(1)), record.engine.query.codes[:1]
    edited = np.unique(record.concept).tolist() if record.has_surrogate else []  # phrases are only cut out
    places = {k: record.fit.concepts.locate(first, codes, k) for k in edited}
    yield from rewriting(record, {k: TextColumn(e[0]) for k, e in places.items() if isinstance(e, InColumn)})


def _faults(pairs: Pairs, old: Cells, new: Cells) -> np.ndarray:
    """For each edit, in words, an impossible pair that it brought about; or ""."""
    partners, faults = pairs.brought_about(old, new, old.labels), np.full(old.size, "", object)
    names = np.array([each.typical.columns[0] for each in pairs.blocks], object)
    for name, own in zip(names[::-1], partners.T[::-1], strict=True):
        faults[own >= 0] = f"{name} at odds with " + names[own[own >= 0]]
    return faults
