"""Is there a model to explain, what did the fit find in it, and what could not be checked?"""

import sys
from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from whybox.engine.audit_record import FEWEST_INPUTS, AuditRecord, Results, mean
from whybox.maths.scores import unanswered
from whybox.maths.sequential import LEVEL
from whybox.outputs.numbers import counted, listed, number, percent
from whybox.results import BLACK_BOX, Check, Finding

REPEATABLE = Check(
    "repeatable", "random-model", "higher", 0.9, 0.9,
    "How many {noun}s{when} get the same class when the model is asked twice?",
    "Asked twice, the model gave the same class to only {figure} of the {noun}s{when}.",
    "Its noise may hide what it uses. Fit again, with more queries or without its randomness.",
)  # fmt: skip
ANSWERED = Check(
    "answered", "unanswered", "higher", 1, 0.5,
    "How many calls got an answer that could be read?",
    "Only {figure} of the calls got an answer: {faults}.{worst} Every figure leaves those out.",
    "Read the replies. Ask for the answer alone in the prompt, or add the classes that the model uses.",
)  # fmt: skip
CLASSES = Check(
    "classes_answered", "constant-model", "higher", 2, 2,
    "How many different classes did the model give in the fit?",
    "The model gave every {noun} the same class, so there is nothing to explain.",
    "Check the preprocessing, and that the {noun}s cover several classes.",
    share=False,
)  # fmt: skip
ANY_EDIT = Check(
    "tried_control", "reacts-to-any-edit", "lower", 0.1, None,
    "In the fit, how often did a removal in the wrong place change the class?",
    "The model reacts to any edit: removals in the wrong place changed {figure} of its answers.",
    "It may take a filled or cut place for a defect. Removals cannot explain such a model.",
    severity="failure", baseline_is="a removal in the right place",
)  # fmt: skip
CONCEPTS = Check(
    "concepts", "no-concepts", "higher", 1, 1,
    "How many concepts were found that change the model's answers?",
    "No concept was found that changes the model's answers.",
    "Fit on more {noun}s.",
    share=False,
)  # fmt: skip
CONSISTENCY = Check(
    "consistency", "inconsistent", "higher", 0.85, 0.6,
    "In the fit, how alike were the concepts that other random seeds found?",
    "Fits with other seeds agree with each other at only {figure}.",
    "Several sets of concepts fit this model, and this is one. More {noun}s make the choice steadier.",
)  # fmt: skip
SHORTCUT = Check(
    "carried", "shortcut", "lower", 0, None,
    "In the fit, how many {noun}s of other classes became {label} when {about} was added?",
    "Suspected shortcut: {about} is {why}. In the fit, adding it turned {figure} of the other {noun}s into "
    "{label}, and removing it changed {changed} of the answers.",
    "Ask whether the model should depend on it. If not, retrain it on data from augment.",
)  # fmt: skip


def answered(record: AuditRecord) -> Results:
    """An edit that silences the model is a finding of its own, so a concept that does is named."""
    if not (faults := record.engine.model and record.engine.model.faults):
        return
    lacking = {name: count for name, count in faults.most_common() if name}
    yield {f"unanswered[{name}]": count for name, count in lacking.items()}
    worst, concept = "", None
    usual = faults[""] / faults.total()
    if record.answers and lacking and len(record.row):
        lost, edits = np.bincount(record.concept, record.answers.silent), np.bincount(record.concept)
        chances = bdtrc(lost - 1, edits, 1 - usual) * len(edits)  # of so many by luck, for any concept
        if chances[k := chances.argmin()] < LEVEL:
            concept = record.names[k]
            worst = f" Edits of {concept!r} lose the answer most often ({percent(lost[k] / edits[k])})."
    counts = listed([f"{count:,} {name}" for name, count in lacking.items()]) if lacking else ""
    yield record.judge(ANSWERED, usual, concept, faults=counts, worst=worst)


def repeatable(record: AuditRecord) -> Results:
    """Noise that the fit has measured is allowed for in every figure, and so is no fault."""
    engine, model, group = record.engine, record.engine.model, record.engine.output.group
    if model and model.is_noisy:
        message = (
            f"The model samples its answers, with a standard deviation of up to {number(model.noise)}. "
            "Intervals include that noise, and an answer that is shown is the mean of several calls."
        )
        yield Finding(
            "samples", "note", message, "Log-probabilities would need far fewer calls.", model.noise
        )
    elif model and model.measured_on == BLACK_BOX:
        again = model.ask(engine.query.inputs)
        same = (group(again) == group(engine.before))[~unanswered(again)]
        yield record.judge(REPEATABLE, mean(same), when="")


def search(record: AuditRecord) -> Results:
    """What only the fit can tell: shortcuts, what the model ignores, and why no concept was found."""
    seen = record.fit.record
    yield {"predictable": seen.predictable, "concepts": len(record.names)}
    for trait in record.fit.ignored:
        yield Finding("ignored-trait", "note", str(trait), "Nothing needs doing.", trait.changed)
    for name, line in record.fit.removals_table.query("worth_a_look != ''").iterrows():
        words = {"why": line["worth_a_look"], "label": line["goes_with"], "changed": percent(line["changed"])}
        yield record.judge(SHORTCUT, line["added"], name, of=name, **words)
    if record.names:
        yield record.judge(CONSISTENCY, np.nan if seen.consistency is None else seen.consistency)
        return
    classes = record.engine.output.group(record.engine.before)
    yield {"coverage": 0.0, "agreement": mean(classes == record.fit.pattern_classes[0])}  # of the one pattern
    own, control = seen.removals_changed or 0.0, seen.controls_changed or 0.0
    causes = (
        record.judge(REPEATABLE, seen.repeatable, when=" of the fit"),
        record.judge(replace(ANY_EDIT, limit=max(ANY_EDIT.limit, own / 2), baseline=own), control),
        record.judge(CLASSES, sum(seen.class_counts > 0)),
        record.judge(CONCEPTS, 0),
    )
    yield next(each for each in causes if each.verdict != "pass")


def unchecked(record: AuditRecord) -> Results:
    model, query, nouns = record.engine.model, record.whole.query, f"{record.fit.domain.noun}s"
    yield {nouns: len(query)}
    if len(query) < FEWEST_INPUTS:
        few = counted(len(query), record.fit.domain.noun)
        message = f"With only {few}, the figures are rough, and some checks were left out."
        advice = f"Audit on a few hundred {nouns} that the fit has not seen."
        advice += " If you gave more, raise max_calls." * bool(model and model.budget < sys.maxsize)
        yield Finding(f"few-{nouns}", "warning", message, advice, len(query), FEWEST_INPUTS)
    if record.has_surrogate and record.answers is None:
        message = "The what-ifs were measured on the surrogate, and not checked on the black box."
        advice = "The default mechanism checks them if it has the model, and can edit the inputs."
        yield Finding("surrogate-only", "note", message, advice)
    if record.has_surrogate and query.scores is None:
        message = "Without the model or its scores, nothing was checked against the model."
        yield Finding("no-scores", "warning", message, "Pass scores=, or load the run with its model.")
    if not record.has_surrogate and (model is None or model.measured_on != BLACK_BOX):
        message = "No model was given, so no edit was checked on the black box."
        yield Finding("no-model", "warning", message, "Load the run with its model.")
