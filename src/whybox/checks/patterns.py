"""Where patterns of concepts make up classes: does a flip give the class that its new pattern claims?"""

import numpy as np

from whybox.core.checks import Criterion, Figure, mean
from whybox.engine import controls, flipping
from whybox.engine.record import Figures, Record
from whybox.maths.patterns import class_of, total_transition_effect

FEWEST_FLIPS = 20  # of one class

AGREEMENT = Criterion(
    "agreement", "concepts-miss-something", "higher", 0.85, 0.7,
    "For how many unedited {noun}s do the concepts alone tell the model's class?",
    "The concepts tell the model's class for only {figure} of the {noun}s: it uses something else too.",
    'Leave n_concepts at "auto", or raise it.',
    baseline_is="always guessing the commonest class",
)  # fmt: skip
WITHOUT_REASON = Criterion(
    "without_reason", "no-reason", "lower", 0.35, 0.7,
    "For how many {noun}s does no single concept change the class?",
    "For {figure} of the {noun}s, no single concept changes the model's answer.",
    "Such {noun}s may have several sufficient reasons: try what_if on two concepts at once.",
)  # fmt: skip
CONFIRMED = Criterion(
    "confirmed", "unconfirmed", "higher", 0.75, 0.5,
    "Of the edits that should change the class, how many get the expected one from the model?",
    "The model gave the expected class on only {figure} of the edits, fewest for {about}.",
    "Trust only the single sentences, each of which was checked. Fit again with more {noun}s or queries.",
)  # fmt: skip
STUCK = Criterion(
    "stuck", "concepts-miss-something", "lower", 0.5, 0.8,
    "How many edits fail to leave {about}, the class that is hardest to leave?",
    "The model kept the class {about} on {figure} of the edits that should lead out of it.",
    "The concepts miss something that it uses. Look at what the edits of that class leave untouched.",
)  # fmt: skip
UNREACHED = Criterion(
    "unreached", "concepts-miss-something", "lower", 0.8, 0.95,
    "How many edits fail to reach {about}, the class that is hardest to reach?",
    "The model refused the class {about} to {figure} of the edits that should lead into it.",
    "The concepts miss something that it uses. Look at real {noun}s of that class for what the edits lack.",
)  # fmt: skip
CONTROL = Criterion(
    "control", "unspecific", "lower", 0.4, 0.7,
    "How often does the same edit in the wrong place get the expected class too?",
    "The same edit in the wrong place got the expected class {figure} of the time.",
    "The model may react to the amount of change. Do not read meaning into a concept's place.",
)  # fmt: skip


def claims(record: Record) -> Figures:
    if (targets := record.claims) is None:
        return
    engine, (old, new), claimed = record.engine, record.classes, targets >= 0
    classes = engine.output.group(engine.before)
    expected = class_of(engine.query.codes, record.fit.patterns, record.fit.pattern_classes)
    majority, confirmed = (
        np.bincount(classes).max() / len(classes),
        record.by_concept(new == targets, claimed),
    )
    yield Figure("majority", majority)
    yield Figure("coverage", len(np.unique(record.row[claimed])) / len(classes))
    if not record.names:  # which has a finding of its own
        yield Figure("agreement", mean(expected == classes))
        return
    yield AGREEMENT(mean(expected == classes), baseline=majority)
    yield WITHOUT_REASON(1 - len(np.unique(record.row[new != old])) / len(classes))
    yield from record.worst(CONFIRMED, confirmed, mean(new[claimed] == targets[claimed]))
    yield from (
        Figure(f"confirmed[{name}]", each) for name, each in zip(record.names, confirmed, strict=True)
    )
    # A cue that comes with a whole class leaves agreement high, and shows only in the flips that fail.
    for criterion, failed, groups in (
        (STUCK, (new == old) & (targets != old), old),
        (UNREACHED, new != targets, targets),
    ):
        counts = np.bincount(groups[claimed])
        if (enough := counts >= FEWEST_FLIPS).any():
            shares = np.where(enough, np.bincount(groups[claimed], failed[claimed]) / counts.clip(1), -1)
            label = engine.output.groups[shares.argmax()]
            yield criterion(shares.max(), of=label, about=label)


def control(record: Record) -> Figures:
    engine = record.engine
    if (
        record.claims is None
        or not engine.concepts.controlled.all()
        or not len(at := np.flatnonzero(record.claims >= 0))
    ):
        return
    assert engine.model
    real, old, new = record.asked(at)
    made = controls.placed(engine).control_edit(real, old, new)
    # A change that fits nowhere else, such as a tint, has no control.
    if len(moved := np.flatnonzero(real.differences(made).reshape(len(at), -1).any(axis=1))) >= FEWEST_FLIPS:
        yield CONTROL(
            mean(engine.output.group(engine.model.ask(made.take(moved))) == record.claims[at[moved]])
        )


def generator(record: Record) -> Figures:
    """The published figures, of a generator's own drawings."""
    if record.claims is not None and (drawn := flipping.decoded(record.engine, record.fit.concepts)):
        real, (pixels, answers) = record.engine.query.inputs.pixels, drawn
        yield Figure("tte", total_transition_effect(flipping.transitions(record.engine, answers)))
        yield Figure(
            "reconstructed", 1 - mean((pixels[:, 0] - real) ** 2) / (mean(real.var(axis=0)) or np.nan)
        )


CHECKS = (claims, control, generator)
