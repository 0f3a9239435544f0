"""Where patterns of concepts make up classes: does a flip give the class that its new pattern claims?"""

from dataclasses import replace

import numpy as np

from whybox.engine import controls, flipping
from whybox.engine.audit_record import FEWEST_EDITS, AuditRecord, Check, Results, mean
from whybox.maths.patterns import class_of, total_transition_effect

AGREEMENT = Check(
    "agreement", "concepts-miss-something", "higher", 0.85, 0.7,
    "For how many unedited {noun}s do the concepts alone tell the model's class?",
    "The concepts tell the model's class for only {figure} of the {noun}s: it uses something else too.",
    'Leave n_concepts at "auto", or raise it.',
    baseline_is="always guessing the commonest class",
)  # fmt: skip
WITHOUT_REASON = Check(
    "without_reason", "no-reason", "lower", 0.35, 0.7,
    "For how many {noun}s does no single concept change the class?",
    "For {figure} of the {noun}s, no single concept changes the model's answer.",
    "Such {noun}s may have several sufficient reasons: try what_if on two concepts at once.",
)  # fmt: skip
CONFIRMED = Check(
    "confirmed", "unconfirmed", "higher", 0.75, 0.5,
    "Of the edits that should change the class, how many get the expected one from the model?",
    "The model gave the expected class on only {figure} of the edits, fewest for {about}.",
    "Trust only the single sentences, each of which was checked. Fit again with more {noun}s or queries.",
)  # fmt: skip
STUCK = Check(
    "stuck", "concepts-miss-something", "lower", 0.5, 0.8,
    "How many edits fail to leave {about}, the class that is hardest to leave?",
    "The model kept the class {about} on {figure} of the edits that should lead out of it.",
    "The concepts miss something that it uses. Look at what the edits of that class leave untouched.",
)  # fmt: skip
UNREACHED = Check(
    "unreached", "concepts-miss-something", "lower", 0.8, 0.95,
    "How many edits fail to reach {about}, the class that is hardest to reach?",
    "The model refused the class {about} to {figure} of the edits that should lead into it.",
    "The concepts miss something that it uses. Look at real {noun}s of that class for what the edits lack.",
)  # fmt: skip
CONTROL = Check(
    "control", "unspecific", "lower", 0.4, 0.7,
    "How often does the same edit in the wrong place get the expected class too?",
    "The same edit in the wrong place got the expected class {figure} of the time.",
    "The model may react to the amount of change. Do not read meaning into a concept's place.",
)  # fmt: skip


def claims(record: AuditRecord) -> Results:
    engine, (old, new), targets, claimed = record.engine, record.classes, record.claims, record.claims >= 0
    classes, confirmed = engine.output.group(engine.before), record.by_concept(new == targets, claimed)
    expected = class_of(engine.query.codes, record.fit.patterns, record.fit.pattern_classes)
    majority, missed = np.bincount(classes).max() / len(classes), new != targets
    yield {"majority": majority, "coverage": len(np.unique(record.row[claimed])) / len(classes)}
    yield {f"confirmed[{name}]": each for name, each in zip(record.names, confirmed, strict=True)}
    yield record.judge(replace(AGREEMENT, baseline=majority), mean(expected == classes))
    yield record.judge(WITHOUT_REASON, 1 - len(np.unique(record.row[new != old])) / len(classes))
    yield record.worst(CONFIRMED, confirmed, mean(new[claimed] == targets[claimed]))
    # A cue that comes with a whole class leaves agreement high, and shows only in the flips that fail.
    for check, failed, groups in ((STUCK, missed & (new == old), old), (UNREACHED, missed, targets)):
        counts = np.bincount(groups[claimed])
        if (enough := counts >= FEWEST_EDITS).any():
            shares = np.bincount(groups[claimed], failed[claimed]) / counts.clip(1)
            worst = np.where(enough, shares, -1).argmax()
            label = engine.output.groups[worst]
            yield record.judge(check, shares[worst], of=label, about=label)


def control(record: AuditRecord) -> Results:
    engine, at = record.engine, np.flatnonzero(record.claims >= 0)
    if engine.model and engine.concepts.controlled.all() and len(at) >= FEWEST_EDITS:
        real, old, new = record.asked(at)
        made = controls.placed(engine).control_edit(real, old, new)
        # A change that fits nowhere else, such as a tint, has no control.
        moved = np.flatnonzero(real.differences(made).reshape(len(at), -1).any(axis=1))
        if len(moved) >= FEWEST_EDITS:
            classes = engine.output.group(engine.model.ask(made.take(moved)))
            yield record.judge(CONTROL, mean(classes == record.claims[at[moved]]))


def generator(record: AuditRecord) -> Results:
    """The published figures, of a generator's own drawings."""
    if drawn := flipping.decoded(record.engine, record.fit.concepts):
        real, (pixels, answers) = record.engine.query.inputs.pixels, drawn
        yield {"tte": total_transition_effect(flipping.transitions(record.engine, answers))}
        yield {"reconstructed": 1 - mean((pixels[:, 0] - real) ** 2) / (mean(real.var(axis=0)) or np.nan)}
