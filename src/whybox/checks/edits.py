"""Do the edits show what was set, does each concept do something, and would the surrogate say the same?"""

from dataclasses import replace

import numpy as np

from whybox.core.checks import ACHIEVED, Criterion, Figure, mean
from whybox.engine.record import Figures, Record
from whybox.outputs import unscaled

# Discovered rules are set exactly, unless a constraint forbids it.
RULES_ACHIEVED = replace(
    ACHIEVED, limit=0.9, failure=0.6,
    advice="The constraints may leave no such {noun} possible. Read them, and drop any that holds by chance.",
)  # fmt: skip
CHANGED = Criterion(
    "changed", "idle-concept", "higher", 0.03, None,
    "How many answers change when {about} is added or taken away?",
    "Adding or taking away {about} hardly changes the model's answers ({figure}).",
    "Ask for fewer concepts.",
)  # fmt: skip
MOVED = replace(
    CHANGED,
    name="moved",
    question="How far does {about} move the score, beside the score's standard deviation?",
)
UNSUPPORTED = Criterion(
    "unsupported", "outside-support", "lower", 0.1, None,
    "How many what-ifs ask for a mix of concepts that the fit never saw?",
    "{figure} of the what-ifs lead to values that the fit never saw together, most for {about}.",
    "Those answers are extrapolations. Merge concepts that imply each other, or set them together.",
)  # fmt: skip
DISAGREEMENT = Criterion(
    "edit_disagreement", "surrogate-disagrees", "lower", 0.9, None,
    "Without the model, how wrong would a what-if be, beside the true change?",
    "Without the model, a what-if is wrong by {figure} of the true change, most for {about}.",
    "Keep the model at hand: without it, this run's what-ifs for single {noun}s are not to be trusted.",
)  # fmt: skip


def achieved(record: Record) -> Figures:
    if record.answers:
        shown, criterion = record.answers.achieved, RULES_ACHIEVED if record.is_graded else ACHIEVED
        yield from record.worst(criterion, record.by_concept(shown), mean(shown))


def idle(record: Record) -> Figures:
    """Judges the weakest concept, and any other that is idle. A named one may rightly have no effect."""
    if not record.is_discovered or record.answers is None:
        return
    criterion, sizes = CHANGED, record.by_concept(np.not_equal(*record.classes))
    yield from (Figure(f"changed[{name}]", each) for name, each in zip(record.names, sizes, strict=True))
    if record.is_graded:
        before, after = map(record.engine.output.link, (record.engine.before, record.answers.after))
        moves, spread = np.linalg.norm(after - before[record.row], axis=1), np.sqrt(before.var(axis=0).sum())
        criterion, sizes = MOVED, record.by_concept(moves) / (spread or np.nan)
    elif record.claims is None:  # a part or a phrase may matter only together with others
        return
    for k, name in enumerate(record.names):
        figure = criterion(sizes[k], name, name, about=record.about(k))
        yield figure if sizes[k] <= max(sizes.min(), criterion.limit) else Figure(figure.name, sizes[k])


def surrogate(record: Record) -> Figures:
    engine, row, answers = record.engine, record.row, record.answers
    if not record.has_surrogate or not len(row):
        return
    guessed = engine.answer(row, record.do, False, unscaled)
    outcome = guessed.codes
    if answers and engine.concepts.literal.any():  # one rule may imply another, whatever the graph says
        outcome = engine.concepts.outcome(engine.edited(row, outcome), outcome)
    unseen = ~record.fit.support.covers(engine.query.codes[row], outcome)
    yield from record.worst(UNSUPPORTED, record.by_concept(unseen), mean(unseen))
    if answers:
        error, change = (
            np.abs(each - answers.after).sum(axis=1) for each in (guessed.after, engine.before[row])
        )
        yield from record.worst(DISAGREEMENT, record.by_concept(error), mean(error) / max(mean(change), 1e-3))


CHECKS = (achieved, idle, surrogate)
