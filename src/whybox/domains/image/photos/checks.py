"""The audit's check of photographs: is a part gone once its removal is read afresh?"""

import numpy as np

from whybox.core.checks import ACHIEVED, mean
from whybox.engine.record import Figures, Record

MOST_READ = 24  # each costs a pass of the encoder


def read_afresh(record: Record) -> Figures:
    """An edit carries its own map of parts, by which it always shows what was set."""
    concepts = record.fit.concepts
    removals = np.flatnonzero(concepts.controlled[record.concept] & (record.do.max(axis=1, initial=-1) == 0))
    if record.answers and len(at := np.random.default_rng(0).permutation(removals)[:MOST_READ]):
        read = concepts.read(record.fit.domain.open(concepts.edit(*record.asked(at)).for_user()))
        gone = np.full(len(record.row), np.nan)
        gone[at] = read[np.arange(len(at)), record.concept[at]] == 0
        yield from record.worst(ACHIEVED, record.by_concept(gone, np.isfinite(gone)), mean(gone[at]))
