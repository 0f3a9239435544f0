"""The verdicts of an audit of discovered concepts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from whybox.checks.discovered_figures import measure
from whybox.checks.restating import restating
from whybox.protocols import Discoverer
from whybox.results import SEVERITIES, Audit, Check, Finding

ALIGNED = "Crop and centre the images, so that a part is in much the same place in each, and fit again."
STEADY = 0.9
IDLE = 0.03  # of the answers changed; or for graded concepts, of the standard deviation of the score
# An edit with a lower witness or size than these leaves the image looking like its old class.
LOW_WITNESS = 0.4
TINY = 0.3
REPRODUCED = 0.5
# An edit with this share of its change alike in every pixel is a tint.
EVEN = 0.9
FEW_INPUTS = 50


@dataclass(frozen=True)
class Rule:
    """A figure passes on the good side of `warning`. That side is the one away from `failure`."""

    figure: str
    code: str
    warning: float
    failure: float
    question: str
    baseline: str | float | None  # a figure's name, or a number
    baseline_is: str
    message: str
    advice: str


RULES = (
    Rule(
        "confirmed", "unconfirmed", 0.75, 0.5,
        "Does the model give the predicted class when a concept is flipped?",
        "control", "the same change in the wrong place",
        "The model gave the predicted class on only {:.0%} of the edits.",
        "Trust only the single sentences, each of which was checked. Fit again with more {noun}s or queries.",
    ),
    Rule(
        "agreement", "concepts-miss-something", 0.85, 0.7,
        "Do the concepts tell which class the model gives each {noun}?",
        "majority", "always the commonest class",
        "The concepts tell the model's class for only {:.0%} of the {noun}s, so it uses something else too.",
        'Leave n_concepts at "auto", or raise it. {aligned}',
    ),
    Rule(
        "without_reason", "no-reason", 0.35, 0.7,
        "How many {noun}s have no flip that changes the answer?",
        1.0, "no concepts at all",
        "For {:.0%} of the {noun}s, no single flip changes the model's answer.",
        "Such {noun}s may have several sufficient reasons: try what_if on two concepts at once.",
    ),
    Rule(
        "control", "unspecific", 0.4, 0.7,
        "Does a change of the same size in the wrong place do as well?",
        "confirmed", "the real edit",
        "A change of the same size in the wrong place gave the predicted class {:.0%} of the time.",
        "The model may react to the amount of change. Do not read meaning into a concept's place.",
    ),
    Rule(
        "size", "large-edits", 0.95, 1.25,
        "How large is an edit, beside swapping the image for a real one?",
        1.0, "the nearest real image of the new class",
        "The usual edit is {:.2f} times as large as swapping the whole image.",
        f"These concepts name classes more than parts. Ask for more of them. {ALIGNED}",
    ),
    Rule(
        "completeness", "concepts-miss-something", 0.5, 0.25,
        "What share of the score's variation do the concepts explain?",
        0.0, "no concepts at all",
        "The concepts explain only {:.0%} of the variation in the score, so the model uses much else.",
        "Raise n_concepts. If that does not help, the model has too many small causes for a short account.",
    ),
    Rule(
        "borne_out", "unconfirmed", 0.7, 0.4,
        "Of the difference in score that goes with the concepts, how much do their edits cause?",
        0.0, "concepts that only go with the answer",
        "Edits cause only {:.0%} of the difference in score that goes with the concepts.",
        "They stand in for something else that the model uses. Check that this is the model of the fit.",
    ),
    Rule(
        "achieved", "edits-missed", 0.9, 0.6,
        "Do edited {noun}s show the concept that was set?",
        1.0, "every edit",
        "Only {:.0%} of the edits show the concept that was set, so effects are understated.",
        "The constraints may leave no such {noun} possible. Read them, and drop any that holds by chance.",
    ),
    Rule(
        "consistency", "inconsistent", 0.85, 0.6,
        "Do other seeds find the same concepts?",
        1.0, "identical runs",
        "Runs with other seeds agree with each other at only {:.2f}.",
        "Several sets of concepts fit this model, and this is one. More {noun}s make the choice steadier.",
    ),
)  # fmt: skip

MISSED = "The concepts miss something that it uses, such as a cue that has no fixed place."
CLASS_RULES = {
    "stuck": Rule(
        "stuck", "concepts-miss-something", 0.5, 0.8,
        "In the worst class, how many edits leave the answer as it was?",
        1.0, "no edit",
        "The model kept the class {label} on {:.0%} of the edits that lead out of it. " + MISSED,
        "Look at the {noun}s of that class for what the edits leave untouched.",
    ),
    "unreached": Rule(
        "unreached", "concepts-miss-something", 0.8, 0.95,
        "In the worst class, how many edits that lead into it fail to get there?",
        1.0, "no edit",
        "The model refused the class {label} to {:.0%} of the edits that lead into it. " + MISSED,
        "Look at the real {noun}s of that class for what the edits lack.",
    ),
}  # fmt: skip


def audit_discovered(explainer: Discoverer, X: Any) -> Audit:
    figures, noun = measure(explainer, X), explainer._modality.noun
    words = {"noun": noun, "aligned": ALIGNED if "images" in figures else ""}
    judged = [*_model(figures, **words), *restating(figures.get("beyond_the_class", -1), noun)]
    if explainer.concept_names_:
        judged += [
            _apply(rule, figures, words)
            for rule in (*RULES, *_class_rules(figures))
            if rule.figure in figures
        ]
        each = (_concept(explainer, index, figures) for index in range(len(explainer.concept_names_)))
        judged += _weakest(explainer, figures) if explainer._graded else each
    findings = [finding for _, finding in judged if finding] + list(_caveats(explainer, figures))
    findings.sort(key=lambda each: SEVERITIES.index(each.severity))
    return Audit(figures, tuple(check for check, _ in judged), tuple(findings))


def _apply(rule: Rule, figures: dict[str, float], words: dict[str, str]) -> tuple[Check, Finding | None]:
    value, sign = figures[rule.figure], 1 if rule.failure > rule.warning else -1
    baseline = figures.get(rule.baseline) if isinstance(rule.baseline, str) else rule.baseline
    finding = None
    if sign * value > sign * rule.warning:
        severity: Any = "failure" if sign * value > sign * rule.failure else "warning"
        message = rule.message.format(value, label=rule.figure.partition("[")[2].removesuffix("]"), **words)
        finding = Finding(rule.code, severity, message, rule.advice.format(**words).strip(), value, baseline)
    return _judged(rule.figure, rule.question.format(**words), value, baseline, rule.baseline_is, finding)


def _judged(
    name: str, question: str, value: float, baseline: float | None, baseline_is: str, finding: Finding | None
) -> tuple[Check, Finding | None]:
    return Check(
        name, question, value, baseline, baseline_is, finding.severity if finding else "pass"
    ), finding


def _class_rules(figures: dict[str, float]) -> Iterator[Rule]:
    """A cue that comes with a whole class leaves agreement high, and shows only in flips that fail."""
    for figure in figures:
        if rule := CLASS_RULES.get(figure.partition("[")[0]):
            yield replace(rule, figure=figure)


def _model(figures: dict[str, float], noun: str, aligned: str) -> Iterator[tuple[Check, Finding | None]]:
    """Whether there was anything to explain."""
    steady, finding = figures["repeatable"], None
    if steady < STEADY:
        message = f"Asked twice, the model gave the same class to only {steady:.0%} of the {noun}s."
        finding = Finding(
            "random-model", "failure", message, "Turn off its randomness, and fit again.", steady, 1.0
        )
    yield _judged(
        "repeatable", "Does the model answer the same when asked twice?", steady, 1.0, "always", finding
    )
    if figures["concepts"] or finding:
        return
    name = "predictable" if "predictable" in figures else "concepts"
    if figures["classes_answered"] == 1:
        message = f"The model gave every {noun} the same class, so there is nothing to explain."
        advice = f"Check the preprocessing, and that the {noun}s cover several classes."
        finding = Finding("constant-model", "failure", message, advice, figures[name], 0.0)
    else:
        message = (
            "No concept was found that changes the model's answers. Either they do not depend on the "
            f"{noun}, or concepts miss something, such as a cue that has no fixed place."
        )
        finding = Finding(
            "no-concepts", "failure", message, aligned or f"Fit on more {noun}s.", figures[name], 0.0
        )
    question = f"Can the model's answers be told from the {noun}s?"
    yield _judged(name, question, figures[name], 0.0, "chance", finding)


def _weakest(explainer: Discoverer, figures: dict[str, float]) -> Iterator[tuple[Check, Finding | None]]:
    """The graded concepts that are idle; or if none is, the one that moves the score least."""
    moves = {name: figures.get(f"moved[{name}]", 0.0) for name in explainer.concept_names_}
    weakest = min(moves, key=moves.__getitem__)
    for (name, moved), about in zip(moves.items(), explainer.descriptions_, strict=True):
        message = f"Flipping {name} [{about}] hardly moves the score."
        finding = Finding("idle-concept", "warning", message, "Ask for fewer concepts.", moved, 0.0, name)
        question = f"By how many standard deviations does a flip of the weakest, {name}, move the score?"
        if moved < IDLE or name == weakest:
            yield _judged(
                f"moved[{name}]", question, moved, 0.0, "no edit", finding if moved < IDLE else None
            )


def _concept(explainer: Discoverer, index: int, figures: dict[str, float]) -> tuple[Check, Finding | None]:
    """An edit that leaves the image looking like its old class shows either a shortcut or speckle."""
    name = explainer.concept_names_[index]
    changed, label = figures[f"changed[{name}]"], f"{name} [{explainer.descriptions_[index]}]"
    if changed < IDLE or f"witness[{name}]" not in figures:
        message = f"Flipping {label} changed only {changed:.0%} of the answers."
        finding = Finding("idle-concept", "warning", message, "Ask for fewer concepts.", changed, 0.0, name)
        question = f"Does flipping {name} change the answer?"
        return _judged(
            f"changed[{name}]", question, changed, 0.0, "no edit", finding if changed < IDLE else None
        )
    witness, size = figures[f"witness[{name}]"], figures.get(f"size[{name}]", 1.0)
    real, baseline, found = figures[f"reproduced[{name}]"] >= REPRODUCED, figures["witness_on_real"], None
    # What the model ignores keeps even a sound edit from looking like its new class, so it is left out.
    unlike = max(witness, figures[f"witness_where_used[{name}]"]) < LOW_WITNESS
    instead_of_the_rest = explainer.record_.is_cue[index] and bool(explainer.ignored_)
    if real and (unlike or size < TINY or figures[f"even[{name}]"] > EVEN or instead_of_the_rest):
        message = (
            f"Suspected shortcut: {label} alone changes {changed:.0%} of the answers. It is a cue found in "
            f"real images, and its edit goes only {size:.0%} of the way to a real image of the new class."
        )
        advice = "Ask whether the model should depend on it. If not, vary the cue in its training data."
        found = Finding("shortcut", "warning", message, advice, witness, baseline, name)
    elif unlike:
        message = (
            f"The edits of {label} change the model's answer, but only {witness:.0%} of them look like the "
            "new class, and real images show no such cue. They are speckle."
        )
        advice = f"Do not read this as a concept. Use the default recipe. {ALIGNED}"
        found = Finding("speckle", "failure", message, advice, witness, baseline, name)
    question = f"Do the edits of {name} look like real images of the new class?"
    return _judged(f"witness[{name}]", question, witness, baseline, "unedited images", found)


def _caveats(explainer: Discoverer, figures: dict[str, float]) -> Iterator[Finding]:
    if explainer.blackbox_ is None:
        message = "No model was given, so the edits were judged by the surrogate that helped to make them."
        yield Finding("no-model", "warning", message, "Pass the model, to check them on the black box.")
    nouns = f"{explainer._modality.noun}s"
    if figures[nouns] < FEW_INPUTS:
        message = f"These figures rest on {figures[nouns]:.0f} {nouns}."
        yield Finding(
            f"few-{nouns}", "warning", message, "Audit on some hundreds.", figures[nouns], FEW_INPUTS
        )
    for trait in explainer.ignored_:
        yield Finding("ignored-trait", "note", str(trait), "Nothing needs doing.", trait.changed, 0.0)
