"""How much of the model's score do the concepts account for?"""

from dataclasses import replace

import numpy as np

from whybox.checks.labels import probabilities
from whybox.engine.audit_record import AuditRecord, Check, Results
from whybox.maths.hashing import row_keys
from whybox.maths.information import beyond_the_class
from whybox.maths.remainder import concept_design, explained, explained_by_the_rest

FIDELITY = Check(
    "fidelity", "low-fidelity", "higher", 0, None,
    "How close is a score predicted from the concepts to the model's own, if 1 is exact?",
    "A score predicted from the concepts is further from the model's than one score for all.",
    "Do not use predict_proba in the model's place. Read the what-ifs, which keep each {noun}'s score.",
    share=False, baseline_is="one score for all",
)  # fmt: skip
COMPLETENESS = Check(
    "completeness", "incomplete", "higher", 0.5, 0.05,
    "How much of the variation in the score do the concepts{also} explain?",
    "The concepts{also} explain only {figure} of the variation in the score.",
    "Add concepts: wb.propose suggests some, and n_concepts sets how many a discovery keeps.",
)  # fmt: skip
WITH_CONTEXT = replace(COMPLETENESS, name="completeness_with_context", baseline_is="added by the concepts")
# Concepts that were chosen to explain the score are held to more.
CHOSEN = replace(COMPLETENESS, code="concepts-miss-something", failure_limit=0.25)
LEAKAGE = Check(
    "leakage", "leakage", "lower", 0.1, 0.15,
    "How much more of the score do the concepts' probabilities explain than their values?",
    "The concepts' probabilities explain {figure} more of the score than their values.",
    "They carry more than their names say, so what-ifs go wrong. Use the default mechanism.",
)  # fmt: skip
DEGREE = replace(
    LEAKAGE, code="matter-of-degree", limit=0.2, failure_limit=None,
    advice="The what-ifs use only the values. Finer ones, such as low, middle and high, would explain more.",
)  # fmt: skip
BEYOND_THE_CLASS = Check(
    # Four even classes have this figure when one input in twenty has another class's pattern.
    "beyond_the_class", "restates-class", "higher", 0.2, None,
    "How much do the explanations differ between {noun}s of one class?",
    "Every {noun} of a class gets much the same explanation.",
    "Read the concepts as an account of the classes, and not of one {noun}'s own reasons.",
    severity="note",
)  # fmt: skip


def fidelity(record: AuditRecord) -> Results:
    own, constant = record.whole.output.fidelity(np.asarray(record.whole.world.predicted), record.scores)
    yield record.judge(replace(FIDELITY, limit=constant, baseline=constant), own)


def completeness(record: AuditRecord) -> Results:
    query, linked = record.whole.query, record.whole.output.link(record.scores)
    design = concept_design(query.codes, record.fit.vocabulary.sizes, query.context)
    together = explained(design, linked)
    if CHOSEN.failure_limit and together < CHOSEN.failure_limit:  # half of a few rows may fail by bad luck
        together = explained_by_the_rest(design, linked)
    if query.context.shape[1]:
        added = max(together - explained(np.column_stack([np.ones(len(query)), query.context]), linked), 0.0)
        yield {"completeness": added}
        yield record.judge(replace(WITH_CONTEXT, baseline=added), together, also=" and the context")
    else:
        yield record.judge(CHOSEN if record.is_graded else COMPLETENESS, together, also="")


def leakage(record: AuditRecord) -> Results:
    """R² from the concepts' probabilities, less R² from the same concepts made discrete."""
    query, sizes, causal = record.whole.query, record.fit.vocabulary.sizes, record.fit.causal
    if not record.has_surrogate or (record.fit.concepts.exact.all() and not causal.soft):
        return
    soft, linked = probabilities(record), record.whole.output.link(record.scores)
    real = np.arange(1, soft.shape[2]) < sizes[:, None]
    columns = [concept_design(soft.argmax(axis=2), sizes, query.context[:, :0]), soft[:, :, 1:][:, real]]
    if causal.soft:  # its edges carry logits
        logs = np.log(soft.clip(1e-12))
        columns.append((logs[:, :, 1:] - logs[:, :, :1])[:, real])
    gain = explained(np.hstack(columns), linked) - explained(columns[0], linked)
    yield record.judge(LEAKAGE if causal.soft else DEGREE, max(gain, 0.0))


def restating(record: AuditRecord) -> Results:
    codes, output = record.whole.query.codes, record.whole.output
    # Where most patterns occur once, their entropy tells only how many inputs there are.
    alone = np.sum(np.unique(row_keys(codes), return_counts=True)[1] == 1)
    if output.decimals is None and alone < len(codes) / 2:
        yield record.judge(BEYOND_THE_CLASS, beyond_the_class(codes, output.group(record.whole.before)))
