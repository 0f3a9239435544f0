"""Do the edits show what was set, does each concept have its effect, and would the surrogate say the same?"""

from dataclasses import replace

import numpy as np

from whybox.engine.audit_record import ACHIEVED, AuditRecord, Check, Results, mean
from whybox.maths.additive import one_hot
from whybox.outputs import unscaled

# Discovered rules are set exactly, unless a constraint forbids it.
RULES_ACHIEVED = replace(ACHIEVED, limit=0.9, failure_limit=0.6, advice="Drop any accidental constraints.")
CHANGED = Check(
    "changed", "idle-concept", "higher", 0.03, None,
    "How many answers change when {about} is added or taken away?",
    "Adding or taking away {about} hardly changes the model's answers ({figure}).",
    "Ask for fewer concepts.",
)  # fmt: skip
MOVED = replace(
    CHANGED,
    name="moved",
    question="By how many standard deviations does {about} move the score?",
    share=False,
)
BORNE_OUT = Check(
    "borne_out", "unconfirmed", "higher", 0.7, 0.4,
    "Of the difference in score that goes with the concepts, how much do their edits cause?",
    "Edits cause only {figure} of the difference in score that goes with the concepts.",
    "They stand in for something else that the model uses. Check that this is the model of the fit.",
)  # fmt: skip
UNSUPPORTED = Check(
    "unsupported", "outside-support", "lower", 0.1, None,
    "How many what-ifs ask for a mix of concepts that the fit never saw?",
    "{figure} of the what-ifs lead to values that the fit never saw together, most for {about}.",
    "Those answers are extrapolations. Merge concepts that imply each other, or set them together.",
)  # fmt: skip
DISAGREEMENT = Check(
    "edit_disagreement", "surrogate-disagrees", "lower", 0.9, None,
    "Without the model, how wrong would a what-if be, beside the true change?",
    "Without the model, a what-if is wrong by {figure} of the true change, most for {about}.",
    "Keep the model at hand: without it, this run's what-ifs for single {noun}s are not to be trusted.",
)  # fmt: skip


def achieved(record: AuditRecord) -> Results:
    assert record.answers
    shown, check = record.answers.achieved, RULES_ACHIEVED if record.is_graded else ACHIEVED
    answered = ~record.answers.silent
    yield record.worst(check, record.by_concept(shown, answered), mean(shown[answered]))


def effects(record: AuditRecord) -> Results:
    """A discovered concept must do something. A part or a phrase may do so only together with others."""
    assert record.answers
    check, sizes = CHANGED, record.by_concept(np.not_equal(*record.classes))
    yield {f"changed[{name}]": size for name, size in zip(record.names, sizes, strict=True)}
    if record.is_graded:
        before, after = map(record.engine.output.link, (record.engine.before, record.answers.after))
        moves, spread = after - before[record.row], np.sqrt(before.var(axis=0).sum())
        check, sizes = MOVED, record.by_concept(np.linalg.norm(moves, axis=1)) / (spread or np.nan)
        yield record.judge(BORNE_OUT, _borne_out(record, before, moves))
    for name, size in zip(record.names, sizes, strict=True):
        judged = (record.is_graded or record.claims is not None) and size <= max(sizes.min(), check.limit)
        yield record.judge(check, size, name, of=name) if judged else {f"{check.name}[{name}]": size}


def _borne_out(record: AuditRecord, before: np.ndarray, moves: np.ndarray) -> float:
    """The slope of the edits' moves on those that a regression on real inputs expects."""
    (_, old, new), codes, sizes = record.asked(), record.engine.query.codes, record.fit.vocabulary.sizes
    slopes = np.linalg.lstsq(np.column_stack([np.ones(len(codes)), one_hot(codes, sizes)]), before)[0][1:]
    expected = (one_hot(new, sizes) - one_hot(old, sizes)) @ slopes
    # An edit weighs by how many inputs have its new value, so that one which few have cannot add noise.
    counts = np.array([np.bincount(each, minlength=sizes.max()) for each in codes.T])
    weighed = expected * counts[record.concept, record.do.max(axis=1), None]
    return np.sum(weighed * moves) / (np.sum(weighed * expected) or np.nan)


def surrogate(record: AuditRecord) -> Results:
    engine, row, answers = record.engine, record.row, record.answers
    guessed = engine.answer(row, record.do, False, unscaled)
    outcome = guessed.codes
    if answers and engine.concepts.literal.any():  # one rule may imply another, whatever the graph says
        outcome = engine.concepts.read_back(engine.edited(row, outcome), outcome)
    unseen = ~record.fit.support.covers(engine.query.codes[row], outcome)
    own = ~engine.concepts.probes[record.concept]  # the surrogate never answers for a probe
    yield record.worst(UNSUPPORTED, record.by_concept(unseen, own), mean(unseen[own]))
    if answers:
        error, change = (np.abs(e - answers.after).sum(axis=1) for e in (guessed.after, engine.before[row]))
        own &= ~answers.silent
        share = mean(error[own]) / max(mean(change[own]), 1e-3)
        yield record.worst(DISAGREEMENT, record.by_concept(error, own), share)
