"""Are labelled concepts read well, are the labels sound, and are these inputs like the fit's?"""

import numpy as np
from scipy.special import softmax

from whybox.engine.audit_record import BINS, FEWEST_INPUTS, AuditRecord, Check, Finding, Results, mean

SKILL = Check(
    # By Brier's score, since accuracy cannot tell a good reading of a rare concept from none.
    "concept_skill", "concepts-misread", "higher", 0.01, None,
    "How well is the worst concept read from the {noun}s, if guessing is 0 and no mistake is 1?",
    "The {noun}s tell {about} no better than guessing does.",
    "Pass the labels with concepts= when you ask, or label more {noun}s.",
    share=False,
)  # fmt: skip
CALIBRATION = Check(
    "calibration", "miscalibrated", "lower", 0.05, 0.2,
    "How far is the worst concept's probability from how often it holds?",
    "The probabilities of {about} are off by {figure} on average.",
    "These {noun}s or their labels differ from the fit's. Fit again with some of them.",
    share=False,
)  # fmt: skip
CIRCULARITY = Check(
    "circularity", "concept-is-the-score", "lower", 0.97, 0.98,
    "How nearly is any concept just another name for a high score?",
    "{about} is little else than a cut of the score, so it explains nothing.",
    "If it was labelled from the score or from the decision, leave it out.",
)  # fmt: skip
DRIFT = Check(
    "drift", "drift", "lower", 0.08, 0.15,
    "How different are these {noun}s from those of the fit, if 1 is wholly different?",
    "{about} is distributed otherwise than in the fit (a distance of {figure}, beyond chance).",
    "Fit again on {noun}s like these. If they were picked, as alerts are, audit a random sample.",
    share=False,
)  # fmt: skip


def probabilities(record: AuditRecord) -> np.ndarray:
    """Inputs × concepts × values, as the fit reads them without labels."""
    query, concepts = record.whole.query, record.fit.concepts
    soft = softmax(record.fit.logits(query.inputs, query.design, query.scores), axis=2)
    certain = concepts.exact | concepts.literal
    soft[:, certain] = np.eye(soft.shape[2])[concepts.read_back(query.inputs, query.codes)[:, certain]]
    return soft


def reading(record: AuditRecord) -> Results:
    """Of the predicted concepts that these inputs have labels for."""
    labels, exact = record.whole.query.labels, record.fit.concepts.exact
    labelled = ~exact & ((labels >= 0).sum(axis=0) >= FEWEST_INPUTS)
    if not labelled.any():
        if len(labels) >= FEWEST_INPUTS and not exact.all():
            message = "Too few of these inputs have labels to check how well their concepts are read."
            yield Finding("no-labels", "note", message, f"Pass concepts= for {FEWEST_INPUTS} or more.")
        return
    every, (accuracy, skill, error) = probabilities(record), np.full((3, len(labelled)), np.nan)
    for k in np.flatnonzero(labelled):
        known = labels[:, k] >= 0
        soft, hot = every[known, k], np.eye(every.shape[2])[labels[known, k]]
        accuracy[k] = mean(soft.argmax(axis=1) == labels[known, k])
        skill[k] = 1 - np.sum((soft - hot) ** 2) / (np.sum((hot.mean(axis=0) - hot) ** 2) or np.nan)
        error[k] = max(map(_calibration_error, soft.T, hot.T))
    yield {"concept_accuracy": mean(accuracy[labelled])}
    yield record.worst(SKILL, skill)
    yield record.worst(CALIBRATION, error)


def _calibration_error(chance: np.ndarray, happened: np.ndarray) -> float:
    """The binned gap between probability and frequency, less its standard error."""
    bins = np.minimum(chance * BINS, BINS - 1).astype(int)
    gaps = np.abs(np.bincount(bins, chance - happened)) - np.sqrt(np.bincount(bins, chance * (1 - chance)))
    return gaps.clip(0).sum() / len(chance)


def circularity(record: AuditRecord) -> Results:
    """How nearly a binary label is "the score is above some cut", where rows lie thick around the cut."""
    query, found = record.whole.query, np.full(len(record.names), np.nan)
    for k in np.flatnonzero((record.fit.vocabulary.sizes == 2) & ~record.fit.concepts.exact):
        known = query.labels[:, k] >= 0
        score, codes = record.whole.output.link(record.scores)[known, -1], query.labels[known, k]
        if np.bincount(codes, minlength=2).min() < FEWEST_INPUTS // 2:
            continue
        high = codes == int(score[codes == 1].mean() > score[codes == 0].mean())
        cut, fewer = np.quantile(score, 1 - high.mean()), min(high.sum(), (~high).sum())
        # A concept that truly decides the score leaves a gap around the cut; a label made from it does not.
        near = np.abs(score - cut) < 0.25 * score.std()
        thick = min(np.sum(near & high), np.sum(near & ~high)) > 0.05 * fewer
        found[k] = thick * max(1 - np.sum((score > cut) != high) / (2 * fewer), 0.0)
    yield record.worst(CIRCULARITY, found)


def training(record: AuditRecord) -> Results:
    """What the fit's labels could not support, and how far these inputs have drifted from the fit's."""
    fit, values = record.fit, record.whole.query.values
    for name, reason in fit.unreliable.items():
        message, advice = f"{name!r} gets no confident effect: {reason}.", "Label more rows, or leave it out."
        yield Finding("unreliable-concept", "warning", message, advice, concept=name)
    if fit.selected:
        message = "The fit's labels were on rows chosen by their score, and describe only such rows."
        yield Finding("labels-on-alerts", "warning", message, "Label a few hundred random rows too.")
    if len(values) >= FEWEST_INPUTS and values.size:
        distances = fit.support.drift(values)
        # About the largest distance that chance gives among some hundred features, each in eight bins.
        chance = 2.3 * np.sqrt(1 / len(values) + 1 / fit.provenance["rows"])
        name = fit.encoding.features.name(distances.argmax())
        about = repr(str(name)) if fit.encoding.own_columns else "One of the encoder's features"
        yield record.judge(DRIFT, max(distances.max() - chance, 0.0), about=about)
