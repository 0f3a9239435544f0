"""The audit's table: each question, its limits, and what to say when a figure lies beyond them."""

from dataclasses import dataclass, replace
from typing import Literal

from whybox.results.audit import Severity


@dataclass(frozen=True)
class Rule:
    """Beyond `limit` a figure gets `severity`, and beyond `failure` it fails.

    The words may hold {noun} and {about}; the message and the advice may hold {figure} too.
    """

    code: str
    good: Literal["higher", "lower"] | None
    limit: float | None
    failure: float | None
    question: str
    baseline_is: str  # empty where the baseline tells the reader nothing
    message: str
    advice: str
    share: bool = True
    severity: Severity = "warning"
    limit_is: str = ""  # what it takes to pass, where that is no single number
    figure: str = ""  # the key in Audit.figures, if it is not the rule's own

    def passes(self, figure: float) -> bool:
        return self._within(figure, self.limit)

    def fails(self, figure: float) -> bool:
        return not self._within(figure, self.failure)

    def _within(self, figure: float, limit: float | None) -> bool:
        return limit is None or (figure >= limit if self.good == "higher" else figure <= limit)


MISSED = "The concepts miss something that it uses."

RULES = {
    # Of any concepts.
    "beyond_the_class": Rule(
        # Four even classes have this figure when one input in twenty has another class's pattern.
        "restates-class", "higher", 0.2, None,
        "How much of what the concepts tell of an input is more than its class?", "",
        "Every {noun} of a class gets much the same explanation.",
        "Read the concepts as an account of the classes, and not of one {noun}'s own reasons.",
        severity="note",
    ),
    # Of named concepts.
    "concept_accuracy": Rule(
        "concepts-misread", "higher", None, None,
        "How often are the concepts read correctly from the {noun}s?", "always guessing the commonest value",
        "The {noun}s tell {about} no better than guessing does.",
        "Pass the labels with concepts= when you ask, or label more {noun}s.",
        limit_is="it passes if each concept is read better than by guessing",
    ),
    "calibration": Rule(
        "miscalibrated", "lower", 0.05, 0.2,
        "How far is a concept's stated chance from how often it holds?", "",
        "The stated chances of {about} are off by {figure} on average.",
        "These {noun}s or their labels differ from the fit's. Fit again with some of them.",
        share=False,
    ),
    "fidelity": Rule(
        "low-fidelity", "higher", None, None,
        "How close is a score predicted from the concepts {about} to the model's own, if 1 is exact?",
        "one score for all",
        "A score predicted from the concepts {about} is no closer to the model's than one score for all.",
        "Do not use predict_proba in the model's place. Read the what-ifs, which keep each {noun}'s score.",
        share=False, limit_is="it passes if it beats one score for all",
    ),
    "completeness": Rule(
        "incomplete", "higher", 0.5, 0.05,
        "How much of the variation in the score do the concepts alone explain?", "",
        "The concepts alone explain only {figure} of the variation in the score.{about}",
        "Most of a {noun}'s score has other reasons. Add concepts; whybox.propose suggests some.",
    ),
    "completeness_with_context": Rule(
        "incomplete", "higher", 0.5, 0.05,
        "How much of the variation in the score do the concepts and the context explain together?",
        "what the concepts add to the context",
        "The concepts and the context together explain only {figure} of the variation in the score.{about}",
        "Most of a {noun}'s score has other reasons. Add concepts; whybox.propose suggests some.",
    ),
    "leakage": Rule(
        "leakage", "lower", 0.1, 0.15,
        "How much of the score hides in how sure the reading of a concept is, and not in its value?", "",
        "The concepts' probabilities explain {figure} more of the score than their values.",
        "They carry more than their names say, so what-ifs go wrong. Use the default mechanism.",
    ),
    "degree": Rule(
        "matter-of-degree", "lower", 0.2, None,
        "How much of the score depends on how clearly a concept shows, and not on whether it does?", "",
        "How clearly a {noun} shows its concepts explains {figure} more of the score than their values.",
        "The what-ifs use only the values. Finer ones, such as low, middle and high, would explain more.",
        figure="leakage",
    ),
    "circularity": Rule(
        "concept-is-the-score", "lower", 0.97, 0.98,
        "How nearly is any concept just another name for a high score?", "",
        "{about} is little else than a cut of the score, so it explains nothing.",
        "If it was labelled from the score or from the decision, leave it out.",
    ),
    "exogenous_dependence": Rule(
        "dependent-noise", "lower", 0.15, None,
        "How correlated are any two concepts, beyond what the graph accounts for?", "",
        "What the graph leaves unexplained of {about} is correlated ({figure}).",
        "They may have a common cause. Add it as a concept or as context=, or join them by an edge.",
        share=False,
    ),
    "denied_independence": Rule(
        "graph-denied", "lower", 0.05, 0.1,
        "How strongly do the labels relate two concepts that the graph keeps apart?", "",
        "The graph separates {about}, but the labels show them related (up to {figure}, by Cramér's V).",
        "Correct the graph and fit again. Until then trust the direct effects, which need no graph.",
        share=False,
    ),
    "unsupported": Rule(
        "outside-support", "lower", 0.1, None,
        "How many what-ifs ask for a mix of concepts that the fit never saw?", "",
        "{figure} of the what-ifs lead to values that the fit never saw together, most for {about}.",
        "Those answers are extrapolations. Merge concepts that imply each other, or set them together.",
    ),
    "achieved": Rule(
        "edits-missed", "higher", 0.6, 0.2,
        "How many edited {noun}s show the concept that was set?", "",
        "Only {figure} of the edits show the concept that was set, fewest for {about}.",
        "Effects rest on the edits that did. Read some that missed, and label more {noun}s.",
    ),
    "least_achieved": Rule(
        "edits-missed", "higher", 0.7, 0.2,
        "For the worst concept, how many edits of words show the value that was set?", "",
        "Only {figure} of the edits of {about} show the value that was set, and its effect rests on those.",
        "Read some edits, and correct the editor or label more {noun}s.",
    ),
    "others_kept": Rule(
        "edits-change-others", "higher", 0.7, 0.4,
        "For the worst concept, how many edits leave the other concepts as they were?", "",
        "Only {figure} of the edits of {about} leave the other concepts as they were.",
        "Its effect includes theirs. Read some edits, and correct the editor or label more {noun}s.",
    ),
    "strayed": Rule(
        "edits-stray", "lower", 0.25, 0.6,
        "For the worst concept, how many of the words outside it does an edit change?", "",
        "An edit of {about} changes {figure} of the words that are not about it.",
        "The model may react to those words. Have the editor change as little as it can.",
    ),
    "impossible": Rule(
        "impossible-rows", "lower", 0.0, 0.01,
        "How many edited rows are impossible, by the table's constraints?", "",
        "{figure} of the edited rows break a constraint of the table, most for {about}.",
        "The model's answers on such rows mean nothing. Correct the editor, or the constraints.",
    ),
    "off_support": Rule(
        "unlike-real-rows", "lower", 0.25, None,
        "For the worst concept, how many edited rows look unlike any real row?", "",
        "Real rows do not combine values as {figure} of the edits do for {about}.",
        "The model was asked about rows unlike any it has seen. Put such columns in one concept, or require "
        "their relation as a constraint.",
    ),
    "edit_disagreement": Rule(
        "surrogate-disagrees", "lower", 0.9, None,
        "Without the model, how wrong would a what-if be, beside the true change?",
        'always answering "nothing changes"',
        "Without the model, a what-if is wrong by {figure} of the true change, most for {about}.",
        "Keep the model at hand: without it, this run's what-ifs for single {noun}s are not to be trusted.",
    ),
    "drift": Rule(
        "drift", "lower", 0.08, 0.15,
        "How different are these {noun}s from those of the fit, if 1 is wholly different?", "",
        "{about} is distributed otherwise than in the fit (a distance of {figure}, beyond chance).",
        "Fit again on {noun}s like these. If they were picked, as alerts are, audit a random sample.",
        share=False,
    ),
    # Of discovered concepts.
    "repeatable": Rule(
        "random-model", "higher", 0.9, 0.9,
        "How often does the model give the same class when asked twice?", "",
        "Asked twice, the model gave the same class to only {figure} of the {noun}s.",
        "Turn off its randomness, and fit again.",
    ),
    "constant": Rule(
        "constant-model", "higher", 2, 2,
        "How many different classes does the model answer with?", "",
        "The model gave every {noun} the same class, so there is nothing to explain.",
        "Check the preprocessing, and that the {noun}s cover several classes.",
        share=False, figure="classes_answered",
    ),
    "concepts": Rule(
        "no-concepts", "higher", 1, 1,
        "How many concepts were found that change the model's answers?", "",
        "No concept was found that changes the model's answers. Either they do not depend on the {noun}, or "
        "concepts miss something.",
        "{about}",
        share=False,
    ),
    "confirmed": Rule(
        "unconfirmed", "higher", 0.75, 0.5,
        "When a concept is added or taken away, how often does the model give the expected class?",
        "the same edit in the wrong place",
        "The model gave the expected class on only {figure} of the edits.",
        "Trust only the single sentences, each of which was checked. Fit again with more {noun}s or queries.",
    ),
    "agreement": Rule(
        "concepts-miss-something", "higher", 0.85, 0.7,
        "How often do the concepts alone tell the class that the model gives?",
        "always guessing the commonest class",
        "The concepts tell the model's class for only {figure} of the {noun}s: it uses something else too.",
        'Leave n_concepts at "auto", or raise it. {about}',
    ),
    "without_reason": Rule(
        "no-reason", "lower", 0.35, 0.7,
        "For how many {noun}s does no single concept change the answer?", "",
        "For {figure} of the {noun}s, no single concept changes the model's answer.",
        "Such {noun}s may have several sufficient reasons: try what_if on two concepts at once.",
    ),
    "control": Rule(
        "unspecific", "lower", 0.4, 0.7,
        "How often does the same edit in the wrong place give the expected class too?", "the real edit",
        "The same edit in the wrong place gave the expected class {figure} of the time.",
        "The model may react to the amount of change. Do not read meaning into a concept's place.",
    ),
    "size": Rule(
        "large-edits", "lower", 0.95, 1.25,
        "How large is an edit, beside swapping the whole image for one of the new class?", "",
        "The usual edit is {figure} as large as swapping the whole image.",
        "These concepts name classes more than parts. Ask for more of them. {about}",
    ),
    "borne_out": Rule(
        "unconfirmed", "higher", 0.7, 0.4,
        "Of the difference in score that goes with the concepts, how much do their edits cause?", "",
        "Edits cause only {figure} of the difference in score that goes with the concepts.",
        "They stand in for something else that the model uses. Check that this is the model of the fit.",
    ),
    "consistency": Rule(
        "inconsistent", "higher", 0.85, 0.6,
        "How alike are the concepts that other random seeds find?", "",
        "Runs with other seeds agree with each other at only {figure}.",
        "Several sets of concepts fit this model, and this is one. More {noun}s make the choice steadier.",
    ),
    "stuck": Rule(
        "concepts-miss-something", "lower", 0.5, 0.8,
        "In the worst class, {about}, how many edits that should change the answer do not?", "",
        "The model kept the class {about} on {figure} of the edits that lead out of it. " + MISSED,
        "Look at the {noun}s of that class for what the edits leave untouched.",
    ),
    "unreached": Rule(
        "concepts-miss-something", "lower", 0.8, 0.95,
        "For the worst class, {about}, how many edits that should lead into it do not?", "",
        "The model refused the class {about} to {figure} of the edits that lead into it. " + MISSED,
        "Look at the real {noun}s of that class for what the edits lack.",
    ),
    "changed": Rule(
        "idle-concept", "higher", 0.03, None,
        "How many answers change when {about} is added or taken away?", "",
        "Adding or taking away {about} changed only {figure} of the answers.", "Ask for fewer concepts.",
    ),
    "moved": Rule(
        "idle-concept", "higher", 0.03, None,
        "How far does the weakest concept, {about}, move the score, beside the score's usual spread?", "",
        "Adding or taking away {about} hardly moves the score.", "Ask for fewer concepts.",
    ),
    "speckle": Rule(
        "speckle", "higher", None, None,
        "How many edits of {about} look like real images of the new class?", "unedited images",
        "The edits of {about} change the model's answer, but only {figure} of them look like the new class, "
        "and real images show no such cue. They are speckle.",
        "Do not read this as a concept. Use the default recipe. {aligned}",
        severity="failure", limit_is="40% or more passes, leaving out what is ignored", figure="witness",
    ),
    "shortcut": Rule(
        "shortcut", None, None, None,
        "How many answers does {about}, a small or faint cue, change by itself?", "",
        "Suspected shortcut: {about} alone changes {changed} of the answers. It is a cue found in real "
        "images, and its edit goes only {size} of the way to a real image of the new class.",
        "Ask whether the model should depend on it. If not, vary the cue in its training data.",
        limit_is="any such cue that the model relies on is a warning", figure="changed",
    ),
    # Of removals.
    "with_reason": Rule(
        "no-reason", "higher", 0.5, 0.1,
        "For how many {noun}s does removing up to three concepts change the class, and beat its control?", "",
        "A reason that counts was found for only {figure} of the {noun}s whose class is not a blank one's.",
        "The model has more evidence than three concepts hold, or uses something else. Fit on more {noun}s.",
    ),
    "control_share": Rule(
        "unspecific", "lower", 0.4, 0.7,
        "Beside the real removal, how often does the same one in the wrong place change the class?", "",
        "A removal in the wrong place changes the class {figure} as often as the real one.",
        "The model may react to the edit itself. Trust only the reasons that are said to count.",
    ),
    "tried_control": Rule(
        "reacts-to-any-edit", "lower", None, None,
        "How often does a removal in the wrong place change the class?", "a candidate concept's removal",
        "The model reacts to any edit: removals in the wrong place changed {figure} of its answers. So no "
        "concept is claimed.",
        "It may take a filled or cut place for a defect. Removals cannot explain such a model.",
        severity="failure", limit_is="it passes if some concept's removal clearly does more",
    ),
    "discounted": Rule(
        "discounted-removals", "lower", 0.5, None,
        "How many removals that change the class do no better than their control, or a blank {noun}?", "",
        "{figure} of the removals that change the class do no better than their control, or a blank {noun}.",
        "These are not given as reasons.",
    ),
    "area": Rule(
        "large-edits", "lower", 0.5, None,
        "How much of a {noun} must usually be removed to change its class?", "",
        "The usual removal that changes the class takes {figure} of the {noun}.",
        "Read these concepts as whole objects or backgrounds, more than as parts.",
    ),
    "sufficient": Rule(
        "insufficient", "higher", 0.3, None,
        "For how many {noun}s do up to three concepts alone keep the class?", "",
        "Up to three concepts alone keep the class of only {figure} of the {noun}s whose class is not a "
        "blank one's.",
        "The model needs their surroundings too.",
        severity="note",
    ),
    "read_back": Rule(
        "edits-missed", "higher", 0.6, 0.2,
        "After a removal, how often is the concept gone when the {noun} is read afresh?", "",
        "Only {figure} of the removals leave no trace of their concept, so effects are understated.",
        "Look at the edits for what they leave behind.",
        figure="achieved",
    ),
    "blank": Rule(
        "blank-class", None, None, None,
        "How often does the model call a blank {noun} “{about}”?", "",
        "The model calls a blank {noun} “{about}”.",
        "Nothing: a removal that merely leads there is not counted as a reason.",
        severity="note", limit_is="it is noted if a removal merely leads there",
    ),
    "worth_a_look": Rule(
        "shortcut", None, None, None,
        "How many answers can {about}, which is {why}, change by being removed or added?", "",
        "Worth a look: the model relies on {about}, which is {why}. Removing it changes {changed} of the "
        "answers, and adding it turns {added} of the others into {class}.",
        "Ask whether the model should depend on it. If not, vary it in the training data.",
        limit_is="any such concept that the model clearly relies on is a warning",
    ),
}  # fmt: skip

# Discovered concepts are chosen for their effect and set exactly, so two limits are stricter for them.
RULES["discovered_completeness"] = replace(
    RULES["completeness"],
    code="concepts-miss-something",
    failure=0.25,
    advice="Raise n_concepts. If that does not help, the model has too many small causes to list.",
    figure="completeness",
)
RULES["discovered_achieved"] = replace(
    RULES["achieved"],
    limit=0.9,
    failure=0.6,
    message="Only {figure} of the edits show the concept that was set, and effects rest on those alone.",
    advice="The constraints may leave no such {noun} possible. Read them, and drop any that holds by chance.",
    figure="achieved",
)
