"""Do removals change the class, and do more than their controls and a blank input?"""

import numpy as np

from whybox.core.candidates import Removable
from whybox.engine import controls, decisive
from whybox.engine.audit_record import AuditRecord, Check, Results, mean

WITH_REASON = Check(
    "with_reason", "no-reason", "higher", 0.5, 0.1,
    "Of the {noun}s whose class differs from a blank one's, how many have a reason that beats its control?",
    "A reason was found for only {figure} of the {noun}s whose class differs from a blank one's.",
    "The model has more evidence than three concepts hold, or uses something else. Fit on more {noun}s.",
)  # fmt: skip
SUFFICIENT = Check(
    "sufficient", "insufficient", "higher", 0.3, None,
    "Of the {noun}s whose class differs from a blank one's, how many keep it with only three concepts?",
    "Up to three concepts alone keep the class of only {figure} of the {noun}s that differ from a blank one.",
    "The model needs their surroundings too.",
    severity="note",
)  # fmt: skip
CONTROL_SHARE = Check(
    "control_share", "unspecific", "lower", 0.4, 0.7,
    "Beside the real removal, how often does the same one in the wrong place change the class?",
    "A removal in the wrong place changes the class {figure} as often as the real one.",
    "The model may react to the edit itself. Trust only the reasons that are said to count.",
)  # fmt: skip
AREA = Check(
    "area", "large-edits", "lower", 0.5, None,
    "How much of the {noun} must usually be removed to change its class?",
    "The usual removal that changes the class takes {figure} of the {noun}.",
    "Read these concepts as whole objects or backgrounds, more than as parts.",
)  # fmt: skip
DISCOUNTED = Check(
    "discounted", "discounted-removals", "lower", 0.5, None,
    "Of the removals that change the class, how many do no more than their control, or a blank {noun}?",
    "{figure} of the removals that change the class do no more than their control, or a blank {noun}.",
    "These are not given as reasons.",
)  # fmt: skip
TO_BLANK = Check(
    "to_blank", "blank-class", "lower", 0, None,
    "Of the removals that change the class, how many merely lead to “{about}”, as a blank {noun} does?",
    "The model calls a blank {noun} “{about}”.",
    "Nothing: a removal that merely leads there is not counted as a reason.",
    severity="note",
)  # fmt: skip


def removals(record: AuditRecord) -> Results:
    assert record.answers
    engine, group, codes = record.engine, record.engine.output.group, record.engine.query.codes
    singles, removal = engine.before[:, None].repeat(codes.shape[1], axis=1), record.do.max(axis=1) == 0
    singles[record.row[removal], record.concept[removal]] = record.answers.on_edit[removal]
    if record.claims is not None:  # each flip is judged by its claim, so no sets are sought
        changed = group(singles) != group(engine.before)[:, None]
        why = np.asarray(controls.discounted_flips(engine, singles)[0])[changed]
        blank = controls.alone(engine, np.arange(len(codes)), codes < 0)
    else:
        found = decisive.decisive(record.fit, engine, decisive.MOST_REMOVED, True, singles)
        why, blank = found.discounted[found.changed], found.blank
        if isinstance(engine.concepts, Removable):  # other concepts are judged by their completeness
            yield {"without_reason": mean(~found.counts)}
            # An input of the blank's class needs no reason: the model gives that class for want of any.
            yield record.judge(WITH_REASON, mean(found.counts[~found.blank_agrees]))
            yield record.judge(SUFFICIENT, mean(found.keeps[~found.blank_agrees]))
        if found.changed.any():
            yield record.judge(CONTROL_SHARE, found.control_changed.sum() / found.changed.sum())
            yield record.judge(AREA, np.median(found.area[found.changed]))
    counts = np.bincount(group(blank))
    label = engine.output.groups[counts.argmax()]
    yield {f"blank[{label}]": counts.max() / len(blank)}
    yield record.judge(DISCOUNTED, mean(why != ""))
    yield record.judge(TO_BLANK, mean(why == "blank"), about=label)
