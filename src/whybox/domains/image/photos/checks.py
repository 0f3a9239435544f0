"""The audit's check of photographs: is a part gone once its removal is read afresh?"""

import numpy as np

from whybox.engine.audit_record import ACHIEVED, FEWEST_EDITS, AuditRecord, Results, mean


def read_afresh(record: AuditRecord) -> Results:
    """An edit carries its own map of parts, by which it always shows what was set."""
    concepts = record.fit.concepts
    removals = np.flatnonzero(concepts.controlled[record.concept] & (record.do.max(axis=1) == 0))
    if len(at := np.random.default_rng(0).permutation(removals)[:FEWEST_EDITS]):  # the encoder is slow
        read = concepts.read(record.fit.domain.open(concepts.edit(*record.asked(at)).for_user()))
        gone = np.full(len(record.row), np.nan)
        gone[at] = read[np.arange(len(at)), record.concept[at]] == 0
        yield record.worst(ACHIEVED, record.by_concept(gone, np.isfinite(gone)), mean(gone[at]))
