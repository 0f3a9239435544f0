"""How much of the model's score do the concepts account for?"""

from dataclasses import replace

import numpy as np

from whybox.checks.labels import probabilities
from whybox.core.checks import Criterion, Figure
from whybox.engine.record import FEWEST_INPUTS, Figures, Record
from whybox.maths.hashing import row_keys
from whybox.maths.information import beyond_the_class
from whybox.maths.remainder import concept_design, explained, explained_by_the_rest

UNSURE = 0.2  # half of a few rows may explain less than this of the other half by bad luck

FIDELITY = Criterion(
    "fidelity", "low-fidelity", "higher", 0, None,
    "How close is a score predicted from the concepts to the model's own, if 1 is exact?",
    "A score predicted from the concepts is further from the model's than one score for all.",
    "Do not use predict_proba in the model's place. Read the what-ifs, which keep each {noun}'s score.",
    share=False, baseline_is="one score for all",
)  # fmt: skip
COMPLETENESS = Criterion(
    "completeness", "incomplete", "higher", 0.5, 0.05,
    "How much of the variation in the score do the concepts{also} explain?",
    "The concepts{also} explain only {figure} of the variation in the score.",
    "Add concepts: wb.propose suggests some, and n_concepts sets how many a discovery keeps.",
)  # fmt: skip
WITH_CONTEXT = replace(
    COMPLETENESS, name="completeness_with_context", baseline_is="what the concepts add to the context"
)
# Concepts that were chosen to explain the score are held to more.
CHOSEN_COMPLETENESS = replace(COMPLETENESS, code="concepts-miss-something", failure=0.25)
LEAKAGE = Criterion(
    "leakage", "leakage", "lower", 0.1, 0.15,
    "How much more of the score do the concepts' probabilities explain than their values?",
    "The concepts' probabilities explain {figure} more of the score than their values.",
    "They carry more than their names say, so what-ifs go wrong. Use the default mechanism.",
)  # fmt: skip
DEGREE = replace(
    LEAKAGE, code="matter-of-degree", limit=0.2, failure=None,
    advice="The what-ifs use only the values. Finer ones, such as low, middle and high, would explain more.",
)  # fmt: skip
BORNE_OUT = Criterion(
    "borne_out", "unconfirmed", "higher", 0.7, 0.4,
    "Of the difference in score that goes with the concepts, how much do their edits cause?",
    "Edits cause only {figure} of the difference in score that goes with the concepts.",
    "They stand in for something else that the model uses. Check that this is the model of the fit.",
)  # fmt: skip
BEYOND_THE_CLASS = Criterion(
    # Four even classes have this figure when one input in twenty has another class's pattern.
    "beyond_the_class", "restates-class", "higher", 0.2, None,
    "How much do the explanations differ between {noun}s of one class?",
    "Every {noun} of a class gets much the same explanation.",
    "Read the concepts as an account of the classes, and not of one {noun}'s own reasons.",
    severity="note",
)  # fmt: skip


def fidelity(record: Record) -> Figures:
    whole = record.whole
    if whole.world.predicted is not None and whole.query.scores is not None:
        own, constant = whole.output.fidelity(whole.world.predicted, whole.query.scores)
        yield replace(FIDELITY, limit=constant)(own, baseline=constant)


def completeness(record: Record) -> Figures:
    query = record.whole.query
    if (
        not (record.has_surrogate or record.is_graded)
        or not record.names
        or query.scores is None
        or len(query) < FEWEST_INPUTS
    ):
        return
    linked, design = (
        record.whole.output.link(query.scores),
        concept_design(query.codes, record.fit.vocabulary.sizes, query.context),
    )
    together = explained(design, linked)
    if together < UNSURE:
        together = explained_by_the_rest(design, linked)
    if not query.context.shape[1]:
        yield (CHOSEN_COMPLETENESS if record.is_graded else COMPLETENESS)(together, also="")
        return
    added = max(together - explained(np.column_stack([np.ones(len(query)), query.context]), linked), 0.0)
    yield WITH_CONTEXT(together, baseline=added, also=" and the context")
    yield Figure("completeness", added)


def leakage(record: Record) -> Figures:
    """R² from the concepts' probabilities, less R² from the same concepts made discrete."""
    query, sizes, causal = record.whole.query, record.fit.vocabulary.sizes, record.fit.causal
    if not record.has_surrogate or query.scores is None or len(query) < FEWEST_INPUTS:
        return
    if not causal.soft and record.fit.concepts.exact.all():
        return
    soft, linked = probabilities(record), record.whole.output.link(query.scores)
    real = np.arange(1, soft.shape[2]) < sizes[:, None]
    columns = [concept_design(soft.argmax(axis=2), sizes, query.context[:, :0]), soft[:, :, 1:][:, real]]
    if causal.soft:  # its edges carry logits
        logs = np.log(soft.clip(1e-12))
        columns.append((logs[:, :, 1:] - logs[:, :, :1])[:, real])
    gain = explained(np.hstack(columns), linked) - explained(columns[0], linked)
    yield (LEAKAGE if causal.soft else DEGREE)(max(gain, 0.0))


def borne_out(record: Record) -> Figures:
    """The slope of the edits' mean effects on the coefficients of a regression on real inputs."""
    if not record.is_graded or record.answers is None:
        return
    codes, link = record.engine.query.codes, record.engine.output.link
    before = link(record.engine.before)
    moves = (link(record.answers.after) - before[record.row]).reshape(*codes.shape, -1)
    measured = (moves * (1 - 2 * codes)[:, :, None]).mean(axis=0)  # from lacking a concept to having it
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(codes)), codes]), before)[0][1:]
    # A concept weighs by how much it varies, so that one which few inputs have cannot add noise.
    weighed = expected * codes.var(axis=0)[:, None]
    yield BORNE_OUT(np.sum(weighed * measured) / (np.sum(weighed * expected) or np.nan))


def restating(record: Record) -> Figures:
    whole = record.whole
    if not record.names or whole.output.decimals is not None or len(whole.query) < FEWEST_INPUTS:
        return
    # Where most patterns occur once, their entropy tells only how many inputs there are.
    alone = np.sum(np.unique(row_keys(whole.query.codes), return_counts=True)[1] == 1)
    if alone < len(whole.query) / 2 and (record.has_surrogate or record.answers):
        yield BEYOND_THE_CLASS(beyond_the_class(whole.query.codes, whole.output.group(whole.before)))


CHECKS = (fidelity, completeness, leakage, borne_out, restating)
