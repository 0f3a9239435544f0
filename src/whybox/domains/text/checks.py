"""The audit's checks of text: was the concept set, were the others kept, and how much else changed?"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from whybox.core.candidates import Removable
from whybox.core.fields import InputField, Whole
from whybox.domains.text import Texts
from whybox.domains.text.pieces import Span, words
from whybox.engine.audit_record import AuditRecord, Check, Results, mean

LEAST_ACHIEVED = Check(
    "least_achieved", "edits-missed", "higher", 0.7, 0.2,
    "For the worst concept, how many edits of words show the value that was set?",
    "Only {figure} of the edits of {about} show the value that was set, and its effect rests on those.",
    "Read some edits, and correct the editor or label more {noun}s.",
)  # fmt: skip
OTHERS_KEPT = Check(
    "others_kept", "edits-change-others", "higher", 0.7, 0.4,
    "For the worst concept, how many edits leave the other concepts as they were?",
    "Only {figure} of the edits of {about} leave the other concepts as they were.",
    "Its effect includes theirs. Read some edits, and correct the editor or label more {noun}s.",
)  # fmt: skip
STRAYED = Check(
    "strayed", "edits-stray", "lower", 0.25, 0.6,
    "For the worst concept, how many of the words outside it does an edit change?",
    "An edit of {about} changes {figure} of the words that are not about it.",
    "The model may react to those words. Have the editor change as little as it can.",
)  # fmt: skip


def edited_texts(record: AuditRecord) -> Results:
    """Phrases that are only ever cut out need none of these."""
    if not isinstance(record.fit.concepts, Removable):
        yield from rewriting(record, dict.fromkeys(np.unique(record.concept).tolist(), Whole()))


def rewriting(record: AuditRecord, fields: Mapping[int, InputField]) -> Results:
    """Each figure is that of the worst concept in `fields`, since an editor may fail at only one."""
    concepts, (achieved, kept, stray) = record.fit.concepts, np.full((3, len(record.names)), np.nan)
    for k, field in fields.items():
        if concepts.relative[k]:
            continue
        real, old, new = record.asked(record.concept == k)
        edited = concepts.edit(real, old, new)
        shown = concepts.read(edited)
        # Where a label differs from the reading, either may be what the edit kept.
        same = (shown == concepts.read(real)) | (shown == old)
        achieved[k], kept[k] = mean(shown[:, k] == new[:, k]), mean(np.delete(same, k, axis=1).all(axis=1))
        places = concepts.locate(real, old, k), concepts.locate(edited, new, k)
        before, after = (getattr(each, "spans", each) for each in places)
        stray[k] = mean(strayed(field.view(real), field.view(edited), before, after))
    if len(record.names) > 1:
        yield record.worst(LEAST_ACHIEVED, achieved)
        yield record.worst(OTHERS_KEPT, kept)
    yield record.worst(STRAYED, stray)


def strayed(real: Texts, edited: Texts, before: list[list[Span]], after: list[list[Span]]) -> np.ndarray:
    """For each text, the share of the words outside the concept that the edit removed, added or replaced.

    `before` and `after` locate the concept in the real and the edited texts.
    """
    shares = np.zeros(len(real))
    for row, (old, new) in enumerate(zip(real.strings, edited.strings, strict=True)):
        outside, beyond = _words(old, before[row]), _words(new, after[row])
        changed = (outside - _words(new, [])) + (beyond - _words(old, []))
        shares[row] = changed.total() / max(outside.total() + beyond.total(), 1)
    return shares


def _words(text: str, place: list[Span]) -> Counter[str]:
    """The text's words outside the place."""
    covered = bytearray(len(text))
    for start, end in place:
        covered[start:end] = b"\1" * (end - start)
    return Counter(text[start:end].casefold() for start, end in words(text) if 1 not in covered[start:end])
