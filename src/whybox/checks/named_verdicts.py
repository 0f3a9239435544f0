"""The questions put to an explainer of named concepts, their limits, and what to say when one is passed."""

from dataclasses import dataclass
from typing import Any

from whybox.results import Check, Finding


@dataclass(frozen=True)
class Question:
    """A figure is sound on the `good` side (1: above, -1: below) of `warning`."""

    code: str
    good: int
    warning: float
    failure: float | None
    text: str
    baseline_is: str
    message: str
    advice: str


QUESTIONS = {
    "concept_accuracy": Question(
        "concepts-misread", 1, 0.0, None,
        "Are the concepts read correctly from the inputs?", "always the commonest value",
        "The inputs tell {about} no better than the commonest value does.",
        "Pass the labels with concepts= when you ask, or label more rows.",
    ),
    "calibration": Question(
        "miscalibrated", -1, 0.05, 0.2,
        "How far are the concepts' probabilities from how often they are right?", "perfectly calibrated",
        "The probabilities of {about} are off by {figure:.2f} on average.",
        "These rows or their labels differ from the fit's. Fit again with some of them.",
    ),
    "fidelity": Question(
        "low-fidelity", 1, 0.0, None,
        "Do the concepts {about} give the black box's score?", "one constant score",
        "The concepts {about} come no closer to the score ({figure:.3f}) than a constant does.",
        "Do not use predict_proba in the model's place. Read the what-ifs, which keep each row's own score.",
    ),
    "completeness": Question(
        "incomplete", 1, 0.5, 0.05,
        "What share of the score's variation do the concepts explain?", "no concepts",
        "The concepts explain {figure:.0%} of the variation in the score.{about}",
        "Most of a row's score has other reasons. Add concepts; whybox.propose suggests some.",
    ),
    "completeness_with_context": Question(
        "incomplete", 1, 0.5, 0.05,
        "What share of the score's variation do the concepts and the context explain?",
        "what the concepts add to the context",
        "The concepts and the context explain {figure:.0%} of the variation in the score.{about}",
        "Most of a row's score has other reasons. Add concepts; whybox.propose suggests some.",
    ),
    "leakage": Question(
        "leakage", -1, 0.1, 0.15,
        "How much more of the score do the concepts' probabilities tell than their values?", "nothing more",
        "The concepts' probabilities explain {figure:.0%} more of the score than their values.",
        "They carry more than their names say, so what-ifs go wrong. Use the default mechanism.",
    ),
    "degree": Question(
        "matter-of-degree", -1, 0.2, None,
        "How much more of the score do the concepts' probabilities tell than their values?", "nothing more",
        "How clearly a row shows its concepts explains {figure:.0%} more of the score than their values.",
        "The what-ifs use only the values. Finer ones, such as low, middle and high, would explain more.",
    ),
    "circularity": Question(
        "concept-is-the-score", -1, 0.97, 0.98,
        "Is a concept just a cut of the score?", "exactly a cut",
        "{about} is little else than a cut of the score, so it explains nothing.",
        "If it was labelled from the score or from the decision, leave it out.",
    ),
    "exogenous_dependence": Question(
        "dependent-noise", -1, 0.15, None,
        "Is what the graph leaves of each concept independent of the others?", "independent",
        "What the graph leaves unexplained of {about} is correlated ({figure:.2f}).",
        "They may have a common cause. Add it as a concept or as context=, or join them by an edge.",
    ),
    "denied_independence": Question(
        "graph-denied", -1, 0.05, 0.1,
        "Does the data deny an independence that the graph claims?", "no dependence",
        "The graph separates {about}, but the labels show them related (Cramér's V up to {figure:.2f}).",
        "Correct the graph and fit again. Until then trust the direct effects, which need no graph.",
    ),
    "unsupported": Question(
        "outside-support", -1, 0.1, None,
        "How many what-ifs lead to values never seen together?", "none",
        "{figure:.0%} of the what-ifs lead to values that the fit never saw together, most for {about}.",
        "Those answers are extrapolations. Merge concepts that imply each other, or set them together.",
    ),
    "achieved": Question(
        "edits-missed", 1, 0.6, 0.2,
        "Do edited rows show the concept that was set?", "every edit",
        "Only {figure:.0%} of the edits show the concept that was set, fewest for {about}.",
        "Where edits fail, effects may be understated: go by their intervals, and label more rows.",
    ),
    "impossible": Question(
        "impossible-rows", -1, 1e-9, 0.01,
        "How many edited rows break a constraint?", "none",
        "{figure:.1%} of the edited rows break a constraint of the table, most for {about}.",
        "The model's answers on such rows mean nothing. Correct the editor, or the constraints.",
    ),
    "off_support": Question(
        "unlike-real-rows", -1, 0.25, None,
        "How many of one concept's edited rows combine values that real rows do not?", "none",
        "Real rows do not combine values as {figure:.0%} of the edits do for {about}.",
        "The model was asked about rows unlike any it has seen. Put such columns in one concept, or require "
        "their relation as a constraint.",
    ),
    "edit_disagreement": Question(
        "surrogate-disagrees", -1, 0.9, None,
        "How far is the surrogate from the black box on edits?", '"nothing changes"',
        "On edits, the surrogate's error is {figure:.2f} times the black box's own change, most for {about}.",
        "Keep the model at hand: without it, this run's what-ifs for single rows are not to be trusted.",
    ),
    "drift": Question(
        "drift", -1, 0.08, 0.15,
        "How far are these rows from those of the fit?", "the same distribution",
        "{about} is distributed otherwise than in the fit (total variation {figure:.2f} beyond chance).",
        "Fit again on rows like these. If they were picked, as alerts are, audit a random sample.",
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Measured:
    """`margin` is held against the limits in the figure's place, where those depend on the baseline."""

    name: str
    figure: float
    baseline: float
    about: str = ""
    concept: str | None = None
    margin: float | None = None


def judge(measured: Measured) -> tuple[Check, Finding | None]:
    question = QUESTIONS[measured.name]
    value = question.good * (measured.figure if measured.margin is None else measured.margin)
    verdict: Any = "pass" if value > question.good * question.warning else "warning"
    if question.failure is not None and value < question.good * question.failure:
        verdict = "failure"
    name = "leakage" if measured.name == "degree" else measured.name
    check = Check(
        name,
        question.text.format(about=measured.about),
        measured.figure,
        measured.baseline,
        question.baseline_is,
        verdict,
    )
    if verdict == "pass":
        return check, None
    message = question.message.format(figure=measured.figure, about=measured.about)
    figures = measured.figure, measured.baseline
    return check, Finding(question.code, verdict, message, question.advice, *figures, measured.concept)
