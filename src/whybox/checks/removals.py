"""Do removals change the class, and do more than their controls and a blank input?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whybox.core.candidates import Removable
from whybox.core.checks import Criterion, Figure, mean
from whybox.engine import controls
from whybox.engine.decisive import decisive
from whybox.engine.flipping import MOST_REMOVED
from whybox.engine.record import Figures, Record

WITH_REASON = Criterion(
    "with_reason", "no-reason", "higher", 0.5, 0.1,
    "Of the {noun}s whose class differs from a blank one's, how many have a reason that beats its control?",
    "A reason was found for only {figure} of the {noun}s whose class differs from a blank one's.",
    "The model has more evidence than three concepts hold, or uses something else. Fit on more {noun}s.",
)  # fmt: skip
WITHOUT_REASON = Criterion(
    "without_reason", "no-reason", "lower", 0.35, None,
    "Of all the {noun}s, how many get no reason?",
    "{figure} of the {noun}s get no reason: no removal that was tried changes their class and counts.",
    "A {noun} of the class that a blank one gets may need none. For the others, read what keeps the class.",
    severity="note",
)  # fmt: skip
SUFFICIENT = Criterion(
    "sufficient", "insufficient", "higher", 0.3, None,
    "Of the {noun}s whose class differs from a blank one's, how many keep it with only three concepts?",
    "Up to three concepts alone keep the class of only {figure} of the {noun}s that differ from a blank one.",
    "The model needs their surroundings too.",
    severity="note",
)  # fmt: skip
CONTROL_SHARE = Criterion(
    "control_share", "unspecific", "lower", 0.4, 0.7,
    "Beside the real removal, how often does the same one in the wrong place change the class?",
    "A removal in the wrong place changes the class {figure} as often as the real one.",
    "The model may react to the edit itself. Trust only the reasons that are said to count.",
)  # fmt: skip
AREA = Criterion(
    "area", "large-edits", "lower", 0.5, None,
    "How much of a {noun} must usually be removed to change its class?",
    "The usual removal that changes the class takes {figure} of the {noun}.",
    "Read these concepts as whole objects or backgrounds, more than as parts.",
)  # fmt: skip
DISCOUNTED = Criterion(
    "discounted", "discounted-removals", "lower", 0.5, None,
    "Of the removals that change the class, how many do no more than their control, or a blank {noun}?",
    "{figure} of the removals that change the class do no more than their control, or a blank {noun}.",
    "These are not given as reasons.",
)  # fmt: skip
TO_BLANK = Criterion(
    "to_blank", "blank-class", "lower", 0, None,
    "Of the removals that change the class, how many merely lead to “{about}”, as a blank {noun} does?",
    "The model calls a blank {noun} “{about}”.",
    "Nothing: a removal that merely leads there is not counted as a reason.",
    severity="note",
)  # fmt: skip


def removals(record: Record) -> Figures:
    engine, group = record.engine, record.engine.output.group
    if record.answers is None or not engine.concepts.controlled.any():
        return
    codes = engine.query.codes
    singles, removal = engine.before[:, None].repeat(codes.shape[1], axis=1), record.do.max(axis=1) == 0
    singles[record.row[removal], record.concept[removal]] = record.answers.on_edit[removal]
    if record.claims is not None:  # each flip is judged by its claim, so no sets are sought
        why, _ = controls.discounted_flips(engine, singles)
        assert why is not None
        blank = controls.alone(engine, np.arange(len(codes)), codes < 0)
        yield from _discounted(record, why[group(singles) != group(engine.before)[:, None]], blank)
        return
    found = decisive(record.fit, engine, MOST_REMOVED, True, singles)
    # An input of the blank's class needs no reason: the model gives that class for want of any.
    reasons = [
        WITH_REASON(mean(found.counts[~found.blank_agrees])),
        WITHOUT_REASON(mean(~found.counts)),
        SUFFICIENT(mean(found.keeps[~found.blank_agrees])),
    ]
    # Other concepts need not give each input a reason: their completeness is judged instead.
    yield from (
        each if isinstance(engine.concepts, Removable) else replace(each, criterion=None) for each in reasons
    )
    if found.changed.any():
        yield CONTROL_SHARE(found.control_changed.sum() / found.changed.sum())
        yield AREA(np.median(found.area[found.changed]))
    yield from _discounted(record, found.discounted[found.changed], found.blank)


def _discounted(record: Record, why: np.ndarray, blank: np.ndarray) -> Iterator[Figure]:
    """From why each removal that changes the class does not count, and the answers on blank inputs."""
    counts = np.bincount(record.engine.output.group(blank))
    label = record.engine.output.groups[counts.argmax()]
    yield DISCOUNTED(mean(why != ""))
    yield TO_BLANK(mean(why == "blank"), about=label)
    yield Figure(f"blank[{label}]", counts.max() / len(blank))


CHECKS = (removals,)
